import { Link, linkOptions, useParams } from "@tanstack/react-router";
import { useOrganisation } from "../api/session";
import { rowsOf } from "../jobs/job";
import { Progress } from "../jobs/Progress";
import { Moment } from "../time/Moment";
import { useTitle } from "../ui/hooks";
import { Page } from "../ui/Page";
import { Paged } from "../ui/Paged";
import { Section } from "../ui/Section";
import { Loaded } from "../ui/States";
import { Table } from "../ui/Table";
import { Outcome, targetText } from "./Outcome";
import { useErasure, useErasures } from "./useErasures";

export const deletionLink = (organisation: number, erasure: number) =>
  linkOptions({
    to: "/organisations/$organisation/erasures/$erasure",
    params: { organisation: String(organisation), erasure: String(erasure) },
  });

/** The organisation's projects that are gone, if there are any. */
export function DeletedProjects() {
  const organisation = useOrganisation().id;
  const erasures = useErasures({ organisation }, 500);
  const rows = rowsOf(erasures.data).filter(({ kind }) => kind === "project");
  if (rows.length === 0 && !erasures.hasNextPage && !erasures.error) return null;
  return (
    <Section title="Deleted projects" lead="Each leads to its receipt.">
      <Paged query={erasures}>
        {() => (
          <Table
            label="Deleted projects"
            rows={rows}
            empty="None is among the latest erasures."
            rowKey={({ id }) => id}
            columns={[
              {
                title: "Project",
                cell: (erasure) => <Link {...deletionLink(organisation, erasure.id)}>{targetText(erasure)}</Link>,
              },
              { title: "State", cell: (erasure) => <Progress {...erasure} error={erasure.cause} /> },
              { title: "By", cell: ({ author }) => author },
              { title: "Deleted", cell: ({ ordered }) => <Moment time={ordered} /> },
            ]}
          />
        )}
      </Paged>
    </Section>
  );
}

/** Follows the deletion of a project. It stands outside any, since that may have been the last. */
export function DeletionPage() {
  const params = useParams({ strict: false });
  const [organisation, id] = [Number(params.organisation), Number(params.erasure)];
  const { erasure, title } = useErasure({ organisation }, id);
  useTitle(title);
  const wayOn = (
    <Link to="/" className="button">
      Go to your projects
    </Link>
  );
  return (
    <Page>
      <h1 className="unseen">Deleted project</h1>
      <Section
        title={title}
        lead="You may leave this page. The organisation's settings lead back to it."
        action={wayOn}
        padded
      >
        <Loaded query={erasure}>{(erasure) => <Outcome erasure={erasure} reach={{ organisation }} />}</Loaded>
      </Section>
    </Page>
  );
}
