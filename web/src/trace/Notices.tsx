import { type ReactNode, useMemo } from "react";
import { useProject } from "../api/session";
import { ErrorNote, Note } from "../ui/States";
import { counted } from "../ui/text";
import type { Lines } from "./reads";
import type { SpanEntry } from "./trace";
import type { TraceView } from "./useTraceView";
import { lengthText } from "./words";

/** All that keeps the waterfall from being the whole truth. */
export function Notices({ view, lines, isArriving }: { view: TraceView; lines: Lines; isArriving: boolean }) {
  const { trace, state, selected } = view;
  const { services } = useProject();
  const { missing, cycles, skewed } = useMemo(
    () => ({
      missing: trace.spans.filter(({ bar }) => bar.oddity === "missing"),
      cycles: trace.spans.filter(({ bar }) => bar.oddity === "cycle"),
      skewed: trace.spans.filter(({ bar }) => bar.skew_ns),
    }),
    [trace],
  );
  const worstSkew = skewed.reduce((worst, { bar }) => Math.max(worst, Math.abs(bar.skew_ns ?? 0)), 0);
  const visit = (spans: SpanEntry[], text: string) => (
    <button type="button" className="link" onClick={() => view.step(spans, 1)}>
      {text}
    </button>
  );
  const hasSpans = trace.spans.length > 0;

  const notices: Record<string, ReactNode> = {
    spanless:
      !hasSpans && "No span of this trace is kept, only log lines. It may be unsampled, expired or still on its way.",
    truncated:
      trace.truncated &&
      `This trace is too large to show whole. All here is of its first ${counted(trace.counts.spans, "span")}.`,
    restricted: services && `You see only ${services.join(", ")}, so parts of this trace may be hidden from you.`,
    arriving: hasSpans && isArriving && "This trace has only just ended, so more of it may arrive.",
    missing: missing.length > 0 && (
      <>
        {visit(missing, counted(missing.length, "parent span"))} {missing.length === 1 ? "is" : "are"} missing.
      </>
    ),
    cycles: cycles.length > 0 && (
      <>Parents go round in {visit(cycles, counted(cycles.length, "cycle"))}, cut at the earliest span.</>
    ),
    skewed: skewed.length > 0 && (
      <>
        Clocks disagree at {visit(skewed, counted(skewed.length, "span"))}, by {lengthText(worstSkew)} or more. Times
        are as they were sent.
      </>
    ),
    absent: hasSpans && state.span && !selected && "The span that this link names is not here.",
    moreLines: lines.query.hasNextPage && (
      <>
        These are its first {counted(lines.items.length, "log line")}.{" "}
        <button
          type="button"
          className="link"
          disabled={lines.query.isFetching}
          onClick={() => lines.query.fetchNextPage()}
        >
          Show more
        </button>
      </>
    ),
  };
  const said = Object.entries(notices).filter(([, notice]) => notice);
  return (
    <>
      {said.length > 0 && (
        <Note>
          {said.map(([name, notice]) => (
            <span key={name}>{notice} </span>
          ))}
        </Note>
      )}
      {lines.query.error && (
        <ErrorNote
          error={new Error(`the log lines are missing: ${lines.query.error.message}`)}
          onRetry={lines.query.refetch}
        />
      )}
    </>
  );
}
