import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Sparkles } from "lucide-react";
import { createContext, use, useMemo } from "react";
import { readEvents } from "../api/queries";
import { useProject } from "../api/session";
import { term } from "../search/edit";
import { minute, rangeText } from "../time/range";
import { counted } from "../ui/text";
import { useTargets } from "./links";
import { Cost, spendOf, Tokens } from "./marks";

const mostCalls = 10_000;

/** The LLM calls of a trace, oldest first, and those of each of its spans. */
export function useTraceCalls(traceId: string, refetchInterval: number | false) {
  const q = term("trace_id", traceId);
  const { data, error } = useQuery({
    ...readEvents("/projects/{project}/llm", { project: useProject().id, q, sort: "time", limit: mostCalls }),
    placeholderData: undefined,
    staleTime: 0,
    refetchInterval,
  });
  return useMemo(() => {
    const rows = data?.rows ?? [];
    return { q, rows, error, hasMore: Boolean(data?.next_cursor), bySpan: Map.groupBy(rows, ({ span_id }) => span_id) };
  }, [q, data, error]);
}

export const TraceCallsContext = createContext<ReturnType<typeof useTraceCalls> | undefined>(undefined);

export const useCallsOfSpan = (spanId?: string) => (spanId ? use(TraceCallsContext)?.bySpan.get(spanId) : undefined);

/** The model, tokens and cost of the calls that a span reported or made. */
export function SpanCalls({ spanId, name }: { spanId: string; name: string }) {
  const rows = useCallsOfSpan(spanId);
  if (!rows) return null;
  const model = rows.length === 1 ? rows[0]?.model : counted(rows.length, "call");
  return (
    <span className="span-calls">
      <Sparkles />
      {model && !name.includes(model) && <span className="ellipsis">{model}</span>}
      <Tokens rows={rows} />
      <Cost {...spendOf(rows)} />
    </span>
  );
}

/** What a trace's calls cost, for its summary. */
export function TraceCost() {
  const targets = useTargets();
  const { q, rows = [], hasMore, error } = use(TraceCallsContext) ?? {};
  const [first, last] = [rows[0], rows.at(-1)];
  if (error) return <li title={error.message}>LLM calls unknown</li>;
  if (!first || !last) return null;
  const { from, to } = rangeText({ from: Date.parse(first.time) - minute, to: Date.parse(last.time) + minute });
  return (
    <li>
      <Link {...targets.calls({ q, from, to: hasMore ? undefined : to, env: undefined, sort: "time" })}>
        {hasMore && "The first "}
        {counted(rows.length, "LLM call")}
      </Link>{" "}
      <b className="trace-length">
        <Cost {...spendOf(rows)} />
      </b>
    </li>
  );
}
