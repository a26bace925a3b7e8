import { useQuery } from "@tanstack/react-query";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import type { Finds } from "../find/Results";
import { term } from "../search/edit";
import { hour, rangeText } from "../time/range";
import type { ActivityRow } from "./signal";

const mostTraces = 5;

const internal = ({ signals }: Finds) => signals.filter(({ signal }) => signal !== "activity");

export type Trail = ReturnType<typeof trailOf>;

/** Where an event's correlation id and trace id lead. An id that no index knows is scanned for, an hour either side. */
export function useTrail(row: ActivityRow) {
  const [question, time] = [{ project: useProject().id, id: row.correlation_id }, Date.parse(row.time)];
  const indexed = useQuery({
    ...read("/projects/{project}/find", { ...question, indexed: true }),
    enabled: question.id !== "",
  });
  const isUnknown = indexed.isSuccess && internal(indexed.data).every(({ fields }) => fields.length === 0);
  const scanned = useQuery({
    ...read("/projects/{project}/find", { ...question, ...rangeText({ from: time - hour, to: time + hour }) }),
    enabled: isUnknown,
  });
  const { data, error } = isUnknown ? scanned : indexed;
  const found = question.id ? data && internal(data) : [];
  const ranOutOfTime = isUnknown && found?.some(({ complete }) => !complete);
  return { data: found && trailOf(row, found), ranOutOfTime, error, isPlaceholderData: false };
}

function trailOf(row: ActivityRow, signals: Finds["signals"]) {
  const [fields, time] = [signals.flatMap(({ fields }) => fields), Date.parse(row.time)];
  const distance = (trace: { time: string }) => Math.abs(Date.parse(trace.time) - time);
  const nearestFirst = fields.flatMap(({ traces }) => traces).toSorted((a, b) => distance(a) - distance(b));
  const all = [...new Set([row, ...nearestFirst].map(({ trace_id }) => trace_id).filter(Boolean))];
  const traces = all.slice(0, mostTraces);
  const times = [time, ...fields.flatMap(({ first, last }) => [Date.parse(first), Date.parse(last)])];
  return {
    traces,
    hasMoreTraces: all.length > traces.length,
    range: rangeText({ from: Math.min(...times) - hour, to: Math.max(...times) + hour }),
    /** The search for a signal's rows that have the id or are of its traces. Empty if there can be none. */
    searchOf(name: "logs" | "errors") {
      const naming = signals.find(({ signal }) => signal === name)?.fields.map(({ q }) => q) ?? [];
      return [...naming, term("trace_id", ...traces)].filter(Boolean).join(" OR ");
    },
  };
}
