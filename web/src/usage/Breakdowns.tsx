import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { read } from "../api/queries";
import { total } from "../charts/series";
import { Template } from "../logs/Patterns";
import { nounOf } from "../retention/kinds";
import { explorerPaths } from "../shell/carried";
import { useInAddress } from "../shell/useInAddress";
import { Segments } from "../ui/Segments";
import { Loaded } from "../ui/States";
import { Table } from "../ui/Table";
import { capitalised, counted, keyOf } from "../ui/text";
import { bytesColumn, ratioColumn, rowsColumn, shareColumn, signalColumn } from "./columns";
import { measured, type Usage, useSorting } from "./usage";

interface Props {
  usage: Usage;
  during: { project: number; from?: string; to?: string };
}

const stored = bytesColumn("Stored", "bytes");
const uncompressed = bytesColumn("Uncompressed", "plain_bytes");

const storedColumns = ({ total }: Usage) => [
  rowsColumn,
  uncompressed,
  ratioColumn,
  total.s3_bytes > 0 && bytesColumn("In S3", "s3_bytes"),
  stored,
  shareColumn(total.bytes),
];

/** The logs that a search finds in the days that were measured. */
function logsLink({ usage, during }: Props, q: string) {
  const [first] = usage.days.flatMap(({ signal, day }) => (signal === "logs" ? day : [])).sort();
  const search = { q, from: first && `${first}T00:00:00Z`, to: during.to };
  return { to: explorerPaths.logs, params: { project: String(during.project) }, search };
}

export function BySignal({ usage }: Props) {
  return (
    <Table
      label="Usage by signal"
      rows={usage.signals.filter(({ rows }) => rows > 0)}
      rowKey={({ signal }) => signal}
      sorting={useSorting()}
      columns={[signalColumn, ...storedColumns(usage)]}
    />
  );
}

export function ByService(props: Props) {
  const { services, truncated } = props.usage;
  return (
    <>
      <Table
        label="Usage by service"
        rows={services}
        rowKey={({ service, signal }) => `${signal} ${service}`}
        sorting={useSorting()}
        empty="Nothing that is stored has a service."
        columns={[
          {
            title: "Service",
            order: { name: "service", by: ({ service }) => service },
            cell: ({ service }) => service || <span className="muted">No service</span>,
          },
          signalColumn,
          ...storedColumns(props.usage),
        ]}
      />
      {truncated && <p className="usage-note">These are the largest; there are more.</p>}
    </>
  );
}

export function ByKey({ usage: { keys } }: Props) {
  return (
    <>
      <Table
        label="Usage by key"
        rows={keys}
        rowKey={({ key_id, signal }) => `${key_id} ${signal}`}
        sorting={useSorting()}
        empty="No key has sent anything in these days."
        columns={[
          { title: "Key", cell: ({ key_id, key_name }) => key_name || (key_id ? `#${key_id}` : "Without a key") },
          signalColumn,
          rowsColumn,
          bytesColumn("Received", "received_bytes"),
          stored,
          shareColumn(total(keys.map(({ bytes }) => bytes))),
        ]}
      />
      <p className="usage-note">
        By the day of arrival, for at most 90 days. What a key stores is worked out from what it sent.
      </p>
    </>
  );
}

const signalsWithColumns = {
  logs: "Logs",
  spans: "Spans",
  errors: "Errors",
  llm: "LLM calls",
  llm_bodies: "LLM bodies",
  activity: "Activity",
};

export function ByColumn({ during }: Props) {
  const [wanted, setSignal] = useInAddress("signal");
  const signal = keyOf(signalsWithColumns, wanted) ?? "logs";
  const columns = useQuery({ ...read("/projects/{project}/usage/columns", { ...during, signal }), ...measured });
  const sorting = useSorting();
  return (
    <>
      <div className="usage-controls">
        <Segments label="Signal" value={signal} options={signalsWithColumns} onChange={setSignal} />
      </div>
      <Loaded query={columns} lines={8}>
        {({ rows, total, ...sample }) => (
          <>
            <Table
              label="Usage by column"
              rows={rows}
              rowKey={({ kind, name }) => `${kind} ${name}`}
              sorting={sorting}
              empty={`No ${nounOf(signal)} are stored of these days.`}
              columns={[
                {
                  title: "Column",
                  order: { name: "name", by: ({ name }) => name },
                  cell: ({ name, kind }) => (
                    <>
                      {kind === "internal" ? capitalised(name) : <code>{name}</code>}{" "}
                      {kind !== "field" && <span className="badge">{kind}</span>}
                    </>
                  ),
                },
                uncompressed,
                ratioColumn,
                stored,
                shareColumn(total.bytes),
              ]}
            />
            <Sample {...sample} />
          </>
        )}
      </Loaded>
    </>
  );
}

export function ByPattern(props: Props) {
  const patterns = useQuery({ ...read("/projects/{project}/usage/patterns", props.during), ...measured });
  const sorting = useSorting();
  return (
    <Loaded query={patterns} lines={8}>
      {({ rows, total, ...sample }) => (
        <>
          <Table
            label="Usage by pattern"
            rows={rows}
            rowKey={({ search, pattern }) => `${search}\n${pattern}`}
            sorting={sorting}
            empty="No logs are stored of these days."
            columns={[
              {
                title: "Pattern",
                kind: "wide",
                cell: ({ pattern, search, example, service }) => (
                  <>
                    <Link className="pattern" title={example} {...logsLink(props, search)}>
                      <Template text={pattern} />
                    </Link>
                    <small>{service}</small>
                  </>
                ),
              },
              rowsColumn,
              stored,
              shareColumn(total.bytes),
            ]}
          />
          <Sample {...sample} />
        </>
      )}
    </Loaded>
  );
}

function Sample({ sampled_rows, truncated }: { sampled_rows: number; truncated: boolean }) {
  if (sampled_rows === 0) return null;
  return (
    <p className="usage-note">
      Estimated from a sample of {counted(sampled_rows, "row")}. {truncated && "These are the largest; there are more."}
    </p>
  );
}
