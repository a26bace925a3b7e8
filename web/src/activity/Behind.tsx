import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Bug, ChartNoAxesGantt } from "lucide-react";
import type { ReactNode } from "react";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { findPath } from "../find/IdBox";
import { EventLink } from "../issues/EventLink";
import { Level } from "../logs/levels";
import { MessageLine } from "../logs/Message";
import { term } from "../search/edit";
import { explorerPaths } from "../shell/carried";
import { TraceLink } from "../spans/TraceLink";
import { clockText, elapsedText, exactTimeText, zonePreference } from "../time/format";
import { minute, rangeText } from "../time/range";
import { Loaded, Note } from "../ui/States";
import type { ActivityRow } from "./signal";
import { type Trail, useTrail } from "./trail";

const [mostLines, mostErrors] = [50, 100];

export function EventHeading({ row }: { row: ActivityRow }) {
  return (
    <>
      <Level level={row.level} />
      <time className="mono" dateTime={row.time}>
        {exactTimeText(row.time.replace(/(\.\d{3})\d+/, "$1"), zonePreference.use())}
      </time>
    </>
  );
}

/** The issues, traces and log lines that an event's correlation id leads to. */
export function Behind({ row, action }: { row: ActivityRow; action?: ReactNode }) {
  const trail = useTrail(row);
  return (
    <div className="scroll">
      <div className="detail-body behind">
        <Summary row={row} action={action} />
        {trail.ranOutOfTime && <Note>There was not time to search every field, so there may be more.</Note>}
        <Loaded query={trail} lines={6}>
          {(trail) => (
            <>
              <Issues trail={trail} />
              <Traces trail={trail} />
              <Lines trail={trail} row={row} />
            </>
          )}
        </Loaded>
      </div>
    </div>
  );
}

function Summary({ row, action }: { row: ActivityRow; action?: ReactNode }) {
  const params = { project: String(useProject().id) };
  const fault = row.level === "error" ? "yours to fix" : "the customer's to fix";
  return (
    <div className="stack behind-summary">
      <h2>{row.message || row.type || row.outcome}</h2>
      <p className="muted">
        {[row.type, row.failure_category, row.outcome === "failed" ? fault : row.outcome].filter(Boolean).join(" · ")}
      </p>
      {row.correlation_id ? (
        <p>
          <span className="muted">Correlation id </span>
          <Link
            to={findPath}
            params={params}
            search={{ id: row.correlation_id, everywhere: "1" }}
            className="mono"
            title="Find it everywhere"
          >
            {row.correlation_id}
          </Link>
        </p>
      ) : (
        <Note>It was sent without a correlation id, so only a trace id can lead on from it.</Note>
      )}
      {action}
    </div>
  );
}

function Part({ title, action, children }: { title: string; action?: ReactNode; children: ReactNode }) {
  return (
    <section aria-label={title}>
      <div className="row">
        <h3 className="detail-title">{title}</h3>
        {action}
      </div>
      {children}
    </section>
  );
}

const none = <p className="muted">None was found.</p>;

function Issues({ trail }: { trail: Trail }) {
  const q = trail.searchOf("errors");
  const params = { project: useProject().id, q, ...trail.range, sort: "time", limit: mostErrors };
  const errors = useQuery({ ...read("/projects/{project}/errors", params), enabled: q !== "" });
  const firsts = [...Map.groupBy(errors.data?.rows ?? [], ({ fingerprint }) => fingerprint).values()].flatMap((alike) =>
    alike.slice(0, 1),
  );
  const list = (
    <ul>
      {firsts.map(({ event_id, title, service }) => (
        <li key={event_id}>
          <EventLink id={event_id} className="row lead">
            <Bug />
            <span className="ellipsis">{title}</span>
            <span className="push muted nowrap">{service}</span>
          </EventLink>
        </li>
      ))}
    </ul>
  );
  return (
    <Part title="Issues">
      {q ? (
        <Loaded query={errors} lines={1}>
          {() => (firsts.length > 0 ? list : none)}
        </Loaded>
      ) : (
        none
      )}
    </Part>
  );
}

function Traces({ trail }: { trail: Trail }) {
  return (
    <Part title="Traces">
      {trail.traces.length === 0 && none}
      {trail.traces.map((id) => (
        <Trace key={id} id={id} trail={trail} />
      ))}
      {trail.hasMoreTraces && <small>These are the nearest in time. The correlation id leads to the others.</small>}
    </Part>
  );
}

function Trace({ id, trail }: { id: string; trail: Trail }) {
  const params = { project: useProject().id, q: term("trace_id", id), ...trail.range, sort: "time", limit: 1 };
  return (
    <Loaded query={useQuery(read("/projects/{project}/spans", params))} lines={1}>
      {({ rows: [first] }) =>
        first ? (
          <TraceLink row={{ trace_id: id, span_id: "" }} className="row lead">
            <ChartNoAxesGantt />
            <span className="ellipsis">{first.name}</span>
            <span className="push muted nowrap">
              {first.service} · {elapsedText(first.duration_ms)}
            </span>
          </TraceLink>
        ) : (
          <p className="muted">
            No span of <code>{id}</code> is kept.
          </p>
        )
      }
    </Loaded>
  );
}

function Lines({ trail, row }: { trail: Trail; row: ActivityRow }) {
  const [project, zone, time] = [useProject().id, zonePreference.use(), Date.parse(row.time)];
  const search = { q: trail.searchOf("logs"), ...trail.range, sort: "time" };
  const lines = useQuery({
    ...read("/projects/{project}/logs", { project, ...search, limit: mostLines }),
    enabled: search.q !== "",
  });
  const explorer = { to: explorerPaths.logs, params: { project: String(project) } };
  const around = { q: term("service", row.service), ...rangeText({ from: time - minute, to: time + minute }) };
  const hasLines = Boolean(lines.data?.rows.length);
  const open = (
    <Link {...explorer} search={hasLines ? search : around} className="button small push">
      {hasLines ? "Open in Logs" : "Its service's logs at the time"}
    </Link>
  );
  return (
    <Part title="Logs" action={!lines.isLoading && open}>
      {search.q === "" || lines.data?.rows.length === 0 ? (
        none
      ) : (
        <Loaded query={lines}>
          {({ rows, row_ids, next_cursor }) => (
            <ul>
              {rows.map((line, index) => (
                <li key={row_ids[index]}>
                  <Link {...explorer} search={{ ...search, row: row_ids[index] }} className="lead line mono">
                    <span className="muted">{clockText(Date.parse(line.time), zone)}</span> <Level level={line.level} />{" "}
                    <span className="muted">{line.service}</span>
                    <p>
                      <MessageLine text={line.message} />
                    </p>
                  </Link>
                </li>
              ))}
              {next_cursor && <li className="muted">These are the first {mostLines}.</li>}
            </ul>
          )}
        </Loaded>
      )}
    </Part>
  );
}
