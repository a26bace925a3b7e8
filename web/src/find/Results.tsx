import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { activity } from "../activity/signal";
import type { Reply } from "../api/client";
import { valueText } from "../api/json";
import { readEvents } from "../api/queries";
import { useProject } from "../api/session";
import { type EventRow, pathOf, type Signal } from "../explore/explorer";
import { fieldOf } from "../explore/fields";
import { EventLink } from "../issues/EventLink";
import { errors } from "../issues/signal";
import { calls } from "../llm/signal";
import { Level } from "../logs/levels";
import { MessageLine } from "../logs/Message";
import { logs } from "../logs/signal";
import { explorerPaths } from "../shell/carried";
import { spans } from "../spans/signal";
import { TraceLink } from "../spans/TraceLink";
import { Moment } from "../time/Moment";
import { minute, rangeText } from "../time/range";
import { Section } from "../ui/Section";
import { Loaded } from "../ui/States";
import { Table } from "../ui/Table";
import { capitalised, counted, pluralOf } from "../ui/text";

export type Finds = Reply<"get", "/projects/{project}/find">;
type SignalFinds = Finds["signals"][number];
type FieldFinds = SignalFinds["fields"][number];

const [shownTraces, shownRows] = [10, 5];

export function Results({ finds }: { finds: Finds }) {
  return (
    <>
      {[activity, errors, logs, spans, calls].map((signal) => {
        const found = finds.signals.find((found) => found.signal === signal.name);
        return found?.fields.length ? <InSignal key={signal.name} signal={signal} found={found} /> : null;
      })}
      <Traces fields={finds.signals.flatMap(({ fields }) => fields)} />
    </>
  );
}

/** The search and the range that show the rows of some fields. */
function showing(fields: FieldFinds[]) {
  const times = fields.flatMap(({ first, last }) => [Date.parse(first), Date.parse(last)]);
  return {
    q: fields.map(({ q }) => q).join(" OR "),
    ...rangeText({ from: Math.min(...times) - minute, to: Math.max(...times) + minute }),
  };
}

function InSignal({ signal, found: { fields, truncated } }: { signal: Signal; found: SignalFinds }) {
  const explorer = { to: explorerPaths[signal.name], params: { project: String(useProject().id) } };
  return (
    <Section
      title={signal === activity ? "Customer activity" : capitalised(pluralOf(signal.name))}
      lead={truncated && "More fields have this value than are listed."}
      action={
        <Link {...explorer} search={showing(fields)} className="button">
          Show all {signal.noun}s
        </Link>
      }
    >
      <Table
        label={`Fields of ${pluralOf(signal.name)}`}
        rows={fields}
        rowKey={({ q }) => q}
        columns={[
          { title: "Found in", kind: "wide", cell: ({ field }) => <code>{field}</code> },
          { title: "First", cell: ({ first }) => <Moment time={first} /> },
          { title: "Last", cell: ({ last }) => <Moment time={last} /> },
          {
            title: "Count",
            kind: "number",
            cell: (field) => (
              <Link {...explorer} search={showing([field])}>
                {counted(field.count, signal.noun)}
              </Link>
            ),
          },
        ]}
      />
      <Latest signal={signal} search={showing(fields)} />
    </Section>
  );
}

const hasFailed = (row: EventRow & { level?: string; status?: string }) =>
  ["error", "fatal"].includes(row.level ?? row.status ?? "");

function Latest({ signal, search }: { signal: Signal; search: ReturnType<typeof showing> }) {
  const project = useProject().id;
  const latest = useQuery(readEvents(pathOf(signal, ""), { project, ...search, limit: shownRows }));
  const explorer = { to: explorerPaths[signal.name], params: { project: String(project) } };
  const summary = (row: EventRow & { model?: string; type?: string }) => (
    <>
      <Moment time={row.time} />
      <span className="ellipsis">{row.service}</span>
      <span className="ellipsis mono">
        {hasFailed(row) && <Level level="error" />}{" "}
        <MessageLine text={valueText(fieldOf(signal, row, signal.mainField) || row.model || row.type)} />
      </span>
    </>
  );
  return (
    <div className="find-latest">
      <h3>Latest</h3>
      <Loaded query={latest} lines={2}>
        {({ rows, row_ids }) => (
          <ul aria-label={`Latest ${signal.noun}s`}>
            {rows.map((row: EventRow & { event_id?: string }, index) => (
              <li key={row_ids[index]}>
                {row.event_id ? (
                  <EventLink id={row.event_id}>{summary(row)}</EventLink>
                ) : (
                  <Link {...explorer} search={{ ...search, row: row_ids[index] }}>
                    {summary(row)}
                  </Link>
                )}
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </div>
  );
}

function Traces({ fields }: { fields: FieldFinds[] }) {
  const latestFirst = fields
    .flatMap(({ traces }) => traces)
    .toSorted((a, b) => Date.parse(b.time) - Date.parse(a.time));
  // Each keeps the place of its latest sighting, and leads to its first.
  const traces = [...new Map(latestFirst.map((trace) => [trace.trace_id, trace])).values()];
  if (traces.length === 0) return null;
  const hasMore = traces.length > shownTraces || fields.some(({ more_traces }) => more_traces);
  return (
    <Section title="Traces" lead={hasMore && `The latest ${shownTraces}.`}>
      <Table
        label="Traces"
        rows={traces.slice(0, shownTraces)}
        rowKey={({ trace_id }) => trace_id}
        columns={[
          {
            title: "Trace",
            kind: "wide",
            cell: (trace) => (
              <TraceLink row={trace} className="mono">
                {trace.trace_id}
              </TraceLink>
            ),
          },
          { title: "First seen in", cell: ({ service }) => <span className="nowrap">{service}</span> },
          { title: "Time", cell: ({ time }) => <Moment time={time} /> },
        ]}
      />
    </Section>
  );
}
