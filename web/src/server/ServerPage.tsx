import { Link, useParams } from "@tanstack/react-router";
import { useIsOperator, useProject } from "../api/session";
import { ServerJobs } from "../jobs/JobsPage";
import { NotFound } from "../shell/DeadEnds";
import { useTitle } from "../ui/hooks";
import { Page } from "../ui/Page";
import { keyOf } from "../ui/text";
import { ServerUsage } from "../usage/ServerUsage";
import { Backups } from "./Backups";
import { Health } from "./Health";
import { type ServerSection, serverLink, serverSections } from "./link";
import { Storage } from "./Storage";
import "./server.css";

const pages = { health: Health, storage: Storage, backups: Backups, usage: ServerUsage, jobs: ServerJobs };

/** What concerns every project, for operators. */
export function ServerPage() {
  const [project, isOperator] = [useProject().id, useIsOperator()];
  const current = keyOf(pages, useParams({ strict: false }).section);
  useTitle(current && serverSections[current], "Server");
  if (!current || !isOperator) return <NotFound />;

  const Content = pages[current];
  return (
    <div className="server">
      <div className="tab-bar">
        <nav className="row page-tabs" aria-label="Server">
          {Object.entries(serverSections).map(([section, title]) => (
            <Link key={section} {...serverLink(project, section as ServerSection)}>
              {title}
            </Link>
          ))}
        </nav>
        <span className="muted push not-on-phone">The whole server</span>
      </div>
      <Page>
        <h1 className="unseen">Server</h1>
        <Content />
      </Page>
    </div>
  );
}
