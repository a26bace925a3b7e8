import { useQuery } from "@tanstack/react-query";
import { Problem } from "../api/client";
import { eventCaching } from "../api/queries";
import { stepFor } from "../time/range";
import { usePhone } from "../ui/hooks";
import { answer } from "./answers";
import type { Panel } from "./model";
import { attempt, bind, type Scope } from "./scope";

// An hour in minutes, or a week in hours, is read from totals and not from rows.
const bucketsFor = ({ type, width = 6 }: Panel, isPhone: boolean) =>
  type === "number" ? 40 : isPhone || width < 6 ? 65 : 110;

export type Answering = ReturnType<typeof useAnswer>;

/** Reads a panel, and again whenever something that it depends on changes. */
export function useAnswer(panel: Panel, scope: Scope, enabled: boolean) {
  const { project, range, env } = scope;
  const step = stepFor(range, bucketsFor(panel, usePhone()));
  const bound = attempt(() => (panel.queries ?? []).map((query) => bind(query, scope, step)));
  const queries = bound instanceof Error ? [] : bound;
  const [look, question] = [
    { type: panel.type, trend: panel.trend },
    { project, range, env, step, queries },
  ];
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["events", "panel", look, question],
    queryFn: ({ signal }) => answer(look, question, signal),
    enabled: enabled && queries.length > 0,
    ...eventCaching,
  });
  return {
    data,
    error: bound instanceof Error ? new Problem({ status: 400, detail: bound.message }) : error,
    isPlaceholderData: isPlaceholderData && enabled,
    queries,
  };
}
