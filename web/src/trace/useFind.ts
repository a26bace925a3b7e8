import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { readEvents } from "../api/queries";
import { useProject } from "../api/session";
import { allOf, term } from "../search/edit";
import { tokenise } from "../search/tokens";
import { useSettled } from "../ui/hooks";
import type { Entry } from "./trace";
import type { TraceView } from "./useTraceView";

const mostFound = 10_000;

export type Found = ReturnType<typeof useFind>;

/** The entries that have some text. A search with a field goes to the server too, which has the attributes. */
export function useFind(traceId: string, { trace, offered }: TraceView, typed: string) {
  const project = useProject().id;
  const text = typed.trim().toLowerCase();
  const search = useSettled(typed.trim(), 300);
  const hasField = search === typed.trim() && tokenise(search).some(({ kind }) => kind === "value");
  const q = allOf(term("trace_id", traceId), search);
  const searched = useQuery({
    ...readEvents("/projects/{project}/spans/values", { project, q, field: "span_id", limit: mostFound }),
    enabled: hasField,
    placeholderData: undefined,
  });
  const reply = hasField ? searched.data : undefined;

  const entries = useMemo(() => {
    if (!text) return [];
    const ids = new Set(reply?.rows.map(({ value }) => value));
    const labels = trace.labels.map(({ service, name, operation, peer }) =>
      `${service} ${name}\n${operation}\n${peer}`.toLowerCase().includes(text),
    );
    const matches = (entry: Entry) =>
      entry.type === "span"
        ? labels[entry.bar.label] || entry.bar.span_id === text || ids.has(entry.bar.span_id)
        : entry.type === "line" && entry.row.message.toLowerCase().includes(text);
    return offered.filter(matches);
  }, [trace, offered, text, reply]);

  return {
    entries,
    /** Undefined while nothing is sought. */
    matches: useMemo(() => (text ? new Set(entries) : undefined), [text, entries]),
    isPartial: Boolean(reply?.truncated),
    error: hasField && entries.length === 0 ? searched.error : null,
  };
}
