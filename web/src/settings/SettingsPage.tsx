import { Link, useParams } from "@tanstack/react-router";
import { Fragment } from "react";
import { Categories } from "../activity/settings/Categories";
import { CustomerPageSettings } from "../activity/settings/CustomerPageSettings";
import { EventDetails } from "../activity/settings/EventDetails";
import { Channels } from "../alerts/settings/Channels";
import { useProject } from "../api/session";
import { ErasurePage } from "../erasure/ErasurePage";
import { ProjectJobs } from "../jobs/JobsPage";
import { Budgets } from "../llm/settings/Budgets";
import { Prices } from "../llm/settings/Prices";
import { Providers } from "../llm/settings/Providers";
import { PipelinePage } from "../pipeline/PipelinePage";
import { RetentionPage } from "../retention/RetentionPage";
import { NotFound } from "../shell/DeadEnds";
import { Analysts } from "../sql/Analysts";
import { useTitle } from "../ui/hooks";
import { Page } from "../ui/Page";
import { UsagePage } from "../usage/UsagePage";
import { Account } from "./Account";
import { AuditLog } from "./AuditLog";
import { ErrorTracking } from "./ErrorTracking";
import { IngestKeys } from "./IngestKeys";
import { Members } from "./Members";
import { Organisation } from "./Organisation";
import { ProjectSettings } from "./ProjectSettings";
import { ServiceTokens } from "./ServiceTokens";
import { useSections } from "./sections";
import "./settings.css";

const pages = {
  project: ProjectSettings,
  pipeline: PipelinePage,
  keys: IngestKeys,
  errors: ErrorTracking,
  tokens: ServiceTokens,
  channels: Channels,
  analysts: Analysts,
  retention: RetentionPage,
  usage: UsagePage,
  erasure: ErasurePage,
  jobs: ProjectJobs,
  providers: Providers,
  prices: Prices,
  budgets: Budgets,
  "customer-page": CustomerPageSettings,
  categories: Categories,
  context: EventDetails,
  members: Members,
  audit: AuditLog,
  organisation: Organisation,
  account: Account,
};

export function SettingsPage() {
  const project = useProject();
  const wanted = useParams({ strict: false }).section;
  const sections = useSections();
  const current = sections.find(({ section }) => section === wanted);
  useTitle(current?.title, project.name);
  if (!current) return <NotFound />;

  const Content = pages[current.section];
  return (
    <div className="settings">
      <nav aria-label="Settings">
        {sections.map(({ section, title, group }, index) => (
          <Fragment key={section}>
            {group !== sections[index - 1]?.group && <p className="option-group">{group}</p>}
            <Link
              to="/projects/$project/settings/$section"
              params={{ project: String(project.id), section }}
              className="option"
            >
              {title}
            </Link>
          </Fragment>
        ))}
      </nav>
      <Page>
        <h1 className="unseen">Settings</h1>
        <Content />
      </Page>
    </div>
  );
}
