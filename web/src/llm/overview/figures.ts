import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import type { Params } from "../../api/client";
import { valueNumber, valueText } from "../../api/json";
import { readEvents } from "../../api/queries";
import { total } from "../../charts/series";
import type { StatsRow } from "../../explore/timeline";
import { calls } from "../signal";

const path = "/projects/{project}/llm/stats";

type Question = Omit<Params<"get", typeof path>, "agg">;

// Groups come in the order of the first.
const sums = {
  cost: "sum(cost_usd)",
  count: "count",
  input: "sum(input_tokens)",
  cacheRead: "sum(cache_read_tokens)",
  cacheWrite: "sum(cache_write_tokens)",
  output: "sum(output_tokens)",
  failed: `ratio(${calls.failures})`,
  priced: "ratio(pricing:priced)",
  unpriced: "ratio(pricing:unpriced)",
  estimated: "ratio(estimated:true)",
};

// These read every call, so the sums do not wait for them.
const timings = {
  cost: sums.cost,
  p50: "p50(duration_ms)",
  p95: "p95(duration_ms)",
  firstP50: "p50(first_token_ms)",
  firstP95: "p95(first_token_ms)",
};

const named = <Name extends string>(aggregates: Record<Name, string>, row?: StatsRow) =>
  Object.fromEntries(
    Object.entries<string>(aggregates).map(([name, agg]) => [name, valueNumber(row?.values[agg])]),
  ) as Record<Name, number | null>;

function figuresOf(row: StatsRow, timed?: StatsRow) {
  const { cost, input, cacheRead, cacheWrite, output, ...shares } = named(sums, row);
  const count = shares.count ?? 0;
  const tokensIn = total([input, cacheRead, cacheWrite]);
  return {
    ...named(timings, timed),
    name: valueText(Object.values(row.group)[0] ?? ""),
    time: Date.parse(row.time ?? ""),
    count,
    cost,
    /** A call that was refused, or that has no price, would make the others look cheaper. */
    each: cost && cost / Math.round((shares.priced ?? 0) * count),
    unpriced: Math.round((shares.unpriced ?? 0) * count),
    isEstimated: Boolean(shares.estimated),
    errors: Math.round((shares.failed ?? 0) * count),
    tokensIn,
    tokensOut: output ?? 0,
    cached: cacheRead ?? 0,
  };
}

/** The figures of a group of calls, or of one step of its time. */
export type Figures = ReturnType<typeof figuresOf>;

const keyOf = ({ group, time }: StatsRow) => JSON.stringify([group, time]);

const statsQuery = (question: Question, aggregates: object) =>
  readEvents(path, { ...question, agg: Object.values(aggregates).join(",") });

export function useFigures(question: Question, { timed = true, enabled = true } = {}) {
  const summed = useQuery({ ...statsQuery(question, sums), enabled });
  const measured = useQuery({ ...statsQuery(question, timings), enabled: enabled && timed });
  const times = measured.isPlaceholderData && !summed.isPlaceholderData ? undefined : measured.data;
  const data = useMemo(() => {
    const byKey = new Map(times?.rows.map((row) => [keyOf(row), row]));
    return (
      summed.data && { ...summed.data, rows: summed.data.rows.map((row) => figuresOf(row, byKey.get(keyOf(row)))) }
    );
  }, [summed.data, times]);
  return {
    data,
    error: summed.error,
    isPlaceholderData: summed.isPlaceholderData,
    timing: { isPending: timed && !times && !measured.error, error: timed ? measured.error : null },
  };
}
