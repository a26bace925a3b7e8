import { Link } from "@tanstack/react-router";
import { Copy, RefreshCw, ScrollText } from "lucide-react";
import { useState } from "react";
import { queryClient } from "../api/queries";
import { useProject } from "../api/session";
import { TraceCost } from "../llm/trace";
import { term } from "../search/edit";
import { timeText, zonePreference } from "../time/format";
import { minute, rangeText } from "../time/range";
import { Button, IconButton } from "../ui/Button";
import { copy } from "../ui/Copy";
import { useKeys, usePhone, useTitle } from "../ui/hooks";
import { Popover } from "../ui/Popover";
import { counted, countText, percentText } from "../ui/text";
import type { Lines } from "./reads";
import { mostToBlame, type Part, type Trace } from "./trace";
import type { TraceView } from "./useTraceView";
import { lengthText, ownerText, serviceText } from "./words";

const mostListed = 50;

export const readAgain = () => void queryClient.invalidateQueries({ queryKey: ["events"] });

/** What the trace is, and its figures. */
export function Summary({ traceId, trace, lines }: { traceId: string; trace: Trace; lines: Lines }) {
  const project = useProject();
  const zone = zonePreference.use();
  const { spans, errors } = trace.counts;
  const root = trace.spans.find(({ bar }) => bar.oddity !== "missing")?.label;
  useTitle(root?.name, "Trace", project.name);
  useKeys({ r: readAgain });
  return (
    <div className="trace-summary">
      <h1 className="ellipsis">
        {root && <span className="muted">{serviceText(root.service)} </span>}
        {root ? root.name || "(no name)" : "A trace without spans"}
      </h1>
      <ul className="row wrap" aria-label="Figures">
        {root && (
          <>
            <li className="trace-length">{lengthText(trace.duration_ns)}</li>
            <li>{counted(spans, "span")}</li>
            <li>{counted(trace.services.length, "service")}</li>
          </>
        )}
        {errors > 0 && <li className="failure">{counted(errors, "error")}</li>}
        <TraceCost />
        <li>
          <time dateTime={trace.time}>{timeText(Date.parse(trace.time), zone)}</time>
        </li>
      </ul>
      <div className="row push">
        <Button icon={Copy} look="quiet" title="Copy the trace's id" onClick={() => copy(traceId, "Trace id copied")}>
          <span className="mono muted trace-id">{traceId}</span>
        </Button>
        <LinkToLogs traceId={traceId} lines={lines} />
        <IconButton icon={RefreshCw} label="Refresh (r)" onClick={readAgain} />
      </div>
    </div>
  );
}

function LinkToLogs({ traceId, lines: { items, query } }: { traceId: string; lines: Lines }) {
  const params = { project: String(useProject().id) };
  const [first, last] = [items[0], items.at(-1)];
  if (!first || !last) return query.isSuccess && <span className="muted nowrap not-on-phone">No log lines</span>;
  const { from, to } = rangeText({ from: Date.parse(first.row.time) - minute, to: Date.parse(last.row.time) + minute });
  const search = { q: term("trace_id", traceId), from, to: query.hasNextPage ? undefined : to, sort: "time" };
  return (
    <Link className="button" to="/projects/$project/logs" {...{ params, search }} title="Open them in the log explorer">
      <ScrollText />
      {query.hasNextPage ? `${countText(items.length)}+ log lines` : counted(items.length, "log line")}
    </Link>
  );
}

/** Where the time went, in one line. Each part leads to the span that has the most of it. */
export function Account({ view: { trace, goTo } }: { view: TraceView }) {
  const [isOpen, setOpen] = useState(false);
  const inLine = usePhone() ? 2 : 5;
  if (trace.account.length === 0) return null;
  const item = (part: Part, index: number) => (
    <li key={`${part.kind} ${part.name}`}>
      <button
        type="button"
        title={`${ownerText(part)}: go to the span that has the most of this time`}
        onClick={() => {
          setOpen(false);
          goTo(mostToBlame(trace, index));
        }}
      >
        <span className="service-mark" style={{ background: trace.colourOf(part) }} />
        <strong>{percentText(part.duration_ns / trace.duration_ns)}</strong>{" "}
        <span className="ellipsis">{ownerText(part)}</span>{" "}
        <span className="muted part-length">{lengthText(part.duration_ns)}</span>
      </button>
    </li>
  );
  const [rest, unlisted] = [trace.account.slice(inLine), trace.account.slice(mostListed)];
  const total = (parts: Part[]) => parts.reduce((sum, part) => sum + part.duration_ns, 0);
  const more = (
    <button type="button" className="link nowrap">
      {percentText(total(rest) / trace.duration_ns)} in {countText(rest.length)} more
    </button>
  );
  return (
    <section className="account" aria-label="Where the time went">
      <h2 className="not-on-phone">Time went to</h2>
      <ul>{trace.account.slice(0, inLine).map(item)}</ul>
      {rest.length > 0 && (
        <Popover label="All of the time" trigger={more} open={isOpen} onOpenChange={setOpen}>
          <ul className="account-whole">
            {trace.account.slice(0, mostListed).map(item)}
            {unlisted.length > 0 && (
              <li className="muted">
                {lengthText(total(unlisted))} in {countText(unlisted.length)} more
              </li>
            )}
          </ul>
        </Popover>
      )}
    </section>
  );
}
