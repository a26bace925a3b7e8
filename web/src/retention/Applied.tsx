import { useQuery } from "@tanstack/react-query";
import type { RowOf } from "../api/client";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { dateText } from "../time/format";
import { Moment } from "../time/Moment";
import { Section } from "../ui/Section";
import { ErrorNote, Loaded, Note } from "../ui/States";
import { Table } from "../ui/Table";
import { bytesText, capitalised, counted, countText } from "../ui/text";
import { nounOf } from "./kinds";

const path = "/projects/{project}/retention/status";

/** What is really stored, which can differ from the setting while expiry is due or failing. */
export function Applied() {
  const status = useQuery({
    ...read(path, { project: useProject().id }),
    refetchInterval: ({ state: { data } }) =>
      (data?.deleting || data?.rows.some((row) => row.overdue_rows > 0)) === true && 5000,
  });
  const { failure, deleted_early_before: early } = status.data ?? {};
  return (
    <>
      {failure && <ErrorNote error={new Error(`expired records are hidden, but could not be deleted: ${failure}`)} />}
      {early && (
        <Note>
          To keep its disk from filling, the server has deleted the logs, spans, errors, LLM bodies and metrics from
          before {dateText(Date.parse(early), "utc")}, as its operator chose.
        </Note>
      )}
      <Section
        title="What is stored"
        lead={
          <>
            Expired rows are hidden at once, and deleted with the rest of their day or month.{" "}
            {status.data && <LastRun {...status.data} />}
          </>
        }
      >
        <Loaded query={status} lines={8}>
          {({ rows, deleting }) => (
            <Table
              label="What is stored"
              rows={rows}
              rowKey={({ kind }) => kind}
              columns={[
                { title: "Records", cell: ({ kind }) => capitalised(nounOf(kind)) },
                { title: "Kept for", cell: ({ days }) => counted(days, "day") },
                { title: "Oldest day", cell: ({ oldest }) => oldest && dateText(Date.parse(oldest), "utc") },
                { title: "Rows", kind: "number", cell: ({ rows }) => countText(rows) },
                {
                  title: "Size, about",
                  kind: "number",
                  cell: ({ bytes }) => (bytes === null ? "–" : bytesText(bytes)),
                },
                { title: "Expired", kind: "number", cell: (row) => <Expired {...row} deleting={deleting} /> },
              ]}
            />
          )}
        </Loaded>
      </Section>
    </>
  );
}

export function LastRun({ deleting, last_run }: { deleting: boolean; last_run: string | null }) {
  if (deleting) return "Expiry is running now.";
  if (!last_run) return "Expiry has yet to finish since the server started.";
  return (
    <>
      Expiry last finished <Moment time={last_run} />.
    </>
  );
}

function Expired({ expired_rows, overdue_rows, deleting }: RowOf<typeof path> & { deleting: boolean }) {
  if (overdue_rows === 0) return <span className="muted">{countText(expired_rows)}</span>;
  return (
    <>
      <span className={deleting ? "badge accent" : "badge caution"}>
        {countText(overdue_rows)} {deleting ? "being deleted" : "overdue"}
      </span>{" "}
      {countText(expired_rows)}
    </>
  );
}
