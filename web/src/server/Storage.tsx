import { useQuery } from "@tanstack/react-query";
import type { Reply } from "../api/client";
import { read } from "../api/queries";
import { LastRun } from "../retention/Applied";
import { dateText } from "../time/format";
import { Moment } from "../time/Moment";
import { Code } from "../ui/Copy";
import { FactList } from "../ui/FactList";
import { Section } from "../ui/Section";
import { ErrorNote, Loaded } from "../ui/States";
import { Table } from "../ui/Table";
import { bytesText, counted, countText } from "../ui/text";
import { Finding } from "./Finding";

type Status = Reply<"get", "/server/storage">;

const problems: Record<Status["problems"][number]["code"], string> = {
  unreachable: "The bucket cannot be reached",
  wrong_bucket: "This is not the bucket that has the data",
  taken_over: "Another server uses the bucket",
  objects_missing: "Objects are missing from the bucket",
  lifecycle_rule: "The bucket has a lifecycle rule",
  rules_unreadable: "The bucket's lifecycle rules cannot be read",
  versioned: "The bucket keeps versions",
  misconfigured: "ClickHouse is not set up for the bucket",
  moves_failing: "Parts cannot be moved",
};

export function Storage() {
  const storage = useQuery({ ...read("/server/storage", {}), refetchInterval: 15_000 });
  return (
    <>
      <Loaded query={storage} lines={10}>
        {(status) => (
          <>
            {status.problems.map(({ code, severe, cause, remedy }) => (
              <Finding key={code + cause} title={problems[code]} isCritical={severe} cause={cause} remedy={remedy} />
            ))}
            <Tiers {...status} />
            <Tables {...status} />
          </>
        )}
      </Loaded>
      <Expiry />
    </>
  );
}

function Tiers({ bucket, after_days, local, in_bucket, waiting, cache_bytes, last_move, configuration }: Status) {
  const moving =
    after_days === null
      ? "Everything is being brought back from"
      : `After ${counted(after_days, "day")}, data moves to`;
  const lead = bucket ? (
    <>
      {moving} <code>{bucket}</code>. Searches find it in either place.
    </>
  ) : (
    "Everything is on ClickHouse's own disk."
  );
  return (
    <Section title="Where the data is" lead={lead} padded>
      <div className="stack">
        <FactList
          facts={{
            "On disk": bytesText(local.bytes),
            ...(bucket && {
              "In the bucket": bytesText(in_bucket.bytes),
              "Due to move":
                waiting.parts > 0 ? `${bytesText(waiting.bytes)} in ${counted(waiting.parts, "part")}` : "Nothing",
              "Cache, at most": bytesText(cache_bytes),
              "Last move": last_move && <Moment time={last_move} />,
            }),
            Rows: countText(local.rows + in_bucket.rows),
            Parts: countText(local.parts + in_bucket.parts),
          }}
        />
        {!bucket && (
          <>
            <p className="muted">To move older data to S3, restart the server with a bucket and an age:</p>
            <Code label="the flags">--s3-bucket s3://NAME/PREFIX --s3-region REGION --s3-after 7d</Code>
          </>
        )}
        {configuration && (
          <details>
            <summary>The storage configuration that your ClickHouse needs</summary>
            <Code label="the configuration">{configuration}</Code>
          </details>
        )}
      </div>
    </Section>
  );
}

function Tables({ tables, bucket }: Status) {
  const bytesOf = ({ local, in_bucket }: Status["tables"][number]) => local.bytes + in_bucket.bytes;
  return (
    <Section title="Tables" lead="Of all projects together, as compressed.">
      <Table
        label="Tables"
        rows={tables.filter((table) => bytesOf(table) > 0).toSorted((a, b) => bytesOf(b) - bytesOf(a))}
        rowKey={({ name }) => name}
        empty="Nothing is stored yet."
        columns={[
          { title: "Table", cell: ({ name }) => <code>{name}</code> },
          { title: "Rows", kind: "number", cell: ({ local, in_bucket }) => countText(local.rows + in_bucket.rows) },
          { title: "Parts", kind: "number", cell: ({ local, in_bucket }) => countText(local.parts + in_bucket.parts) },
          { title: "On disk", kind: "number", cell: ({ local }) => bytesText(local.bytes) },
          bucket !== "" && {
            title: "In the bucket",
            kind: "number",
            cell: ({ moves, in_bucket }) =>
              moves ? bytesText(in_bucket.bytes) : <span className="muted">Stays on disk</span>,
          },
          bucket !== "" && {
            title: "Newest day moved",
            kind: "number",
            cell: ({ in_bucket_until: until }) => until && dateText(Date.parse(until) - 1, "utc"),
          },
        ]}
      />
    </Section>
  );
}

function Expiry() {
  const expiry = useQuery(read("/server/retention", {}));
  return (
    <Section title="Expiry" lead={expiry.data && <LastRun {...expiry.data} />} padded>
      <Loaded query={expiry} lines={2}>
        {({ failure, shortage, keep_free_percent, early_deletions }) => (
          <div className="stack">
            {failure && <ErrorNote error={new Error(failure)} />}
            {shortage && <ErrorNote error={new Error(shortage)} />}
            {keep_free_percent > 0 ? (
              <p>
                To keep {keep_free_percent}% of the disk free, the oldest days are deleted early, whatever their
                retention.
              </p>
            ) : (
              <p>
                Nothing is deleted early. Near a full disk, senders are told to try again later.{" "}
                <code className="nowrap">--disk-keep-free</code> deletes the oldest days instead.
              </p>
            )}
            {early_deletions.length > 0 && (
              <div className="card">
                <Table
                  label="Days deleted early"
                  rows={early_deletions}
                  rowKey={({ day, time }) => day + time}
                  columns={[
                    { title: "Day deleted early", cell: ({ day }) => dateText(Date.parse(day), "utc") },
                    { title: "When", cell: ({ time }) => <Moment time={time} /> },
                    { title: "Rows", kind: "number", cell: ({ rows }) => countText(rows) },
                    { title: "Freed", kind: "number", cell: ({ bytes }) => bytesText(bytes) },
                  ]}
                />
              </div>
            )}
          </div>
        )}
      </Loaded>
    </Section>
  );
}
