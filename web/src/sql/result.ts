import { queryOptions } from "@tanstack/react-query";
import { type Body, type Reply, send } from "../api/client";
import { parseExactly, valueNumber, valueText } from "../api/json";
import { eventCaching } from "../api/queries";
import { paletteColour, type Timeline } from "../charts/series";
import { type Range, stepFor } from "../time/range";

export type SqlRequest = Body<"post", "/projects/{project}/sql">;
export type SqlResult = Reply<"post", "/projects/{project}/sql">;
export type Kind = "number" | "time" | "text";
type Column = SqlResult["columns"][number];

/** Unlike the client's writes, this can be abandoned, which cancels the query. */
export const postSql = (project: number, route: "sql" | "sql/export", request: SqlRequest, signal?: AbortSignal) =>
  send(`/api/v1/projects/${project}/${route}`, { method: "POST", body: JSON.stringify(request), signal });

export const runSql = async (project: number, request: SqlRequest, signal?: AbortSignal) =>
  parseExactly<SqlResult>(await (await postSql(project, "sql", request, signal)).text());

export const readSql = (project: number, request: SqlRequest) =>
  queryOptions({
    queryKey: ["events", "sql", project, request] as const,
    queryFn: ({ signal }) => runSql(project, request, signal),
    ...eventCaching,
  });

/** What a column's ClickHouse type is to a table or a chart. */
export function kindOf({ type }: Column): Kind {
  const plain = type.replace(/^(LowCardinality\(|Nullable\()+/, "");
  if (/^(U?Int\d|B?Float|Decimal)/.test(plain)) return "number";
  return plain.startsWith("Date") ? "time" : "text";
}

const columnsOf = ({ columns }: SqlResult, kind: Kind) =>
  columns.flatMap((column, index) => (kindOf(column) === kind ? [{ name: column.name, index }] : []));

/** The first number in the first row. */
export function firstNumber(result: SqlResult): number | null {
  const [column] = columnsOf(result, "number");
  return column ? valueNumber(result.rows[0]?.[column.index]) : null;
}

const mostBuckets = 2000;
/** More series than this cannot be told apart, so a chart has those with the largest values. */
export const mostSeries = 50;

const commonDivisor = (a: number, b: number): number => (b === 0 ? a : commonDivisor(b, a % b));

/** Buckets over the range and all the times. Times on a grid get one each, and others share the nearest. */
function bucketsOf(moments: number[], range: Range) {
  const first = moments.reduce((a, b) => Math.min(a, b));
  const last = moments.reduce((a, b) => Math.max(a, b));
  const covered = { from: Math.min(first, range.from), to: Math.max(last + 1, range.to) };
  const grid = moments.reduce((step, time) => commonDivisor(step, time - first), 0) || stepFor(covered, 100);
  const step = (covered.to - covered.from) / grid <= mostBuckets ? grid : stepFor(covered, mostBuckets);
  const start = first - Math.ceil((first - covered.from) / step) * step;
  const times = Array.from({ length: Math.ceil((covered.to - start) / step) }, (_, index) => start + index * step);
  return { times, step, indexOf: (time: number) => Math.floor((time - start) / step) };
}

/**
 * A result as series over its first column of times: one for each column of numbers and each combination of the
 * other columns. Where rows share a bucket the largest value shows, since a sum or a mean could be meaningless.
 */
export function timelineOf(result: SqlResult, range: Range): (Timeline & { truncated: boolean }) | undefined {
  const [[clock], numbers, labels] = [
    columnsOf(result, "time"),
    columnsOf(result, "number"),
    columnsOf(result, "text"),
  ];
  if (!clock || numbers.length === 0) return undefined;
  const timed = result.rows
    .map((row) => ({ row, time: Date.parse(String(row[clock.index])) }))
    .filter(({ time }) => !Number.isNaN(time));
  const moments = timed.length > 0 ? timed.map(({ time }) => time) : [range.from];
  const { times, step, indexOf } = bucketsOf(moments, range);

  const found = new Map<string, { name: string; points: Map<number, number>; peak: number }>();
  for (const { row, time } of timed) {
    const group = labels.map(({ index }) => valueText(row[index]) || '""');
    for (const column of numbers) {
      const value = valueNumber(row[column.index]);
      if (value === null) continue;
      const key = JSON.stringify([column.index, group]);
      const name = (numbers.length > 1 || group.length === 0 ? [...group, column.name] : group).join(" · ");
      const series = found.get(key) ?? { name, points: new Map(), peak: 0 };
      series.points.set(indexOf(time), Math.max(value, series.points.get(indexOf(time)) ?? value));
      series.peak = Math.max(series.peak, Math.abs(value));
      found.set(key, series);
    }
  }
  const series = [...found.values()]
    .sort((a, b) => b.peak - a.peak)
    .slice(0, mostSeries)
    .map(({ name, points }, index) => ({
      name,
      colour: paletteColour(index),
      values: times.map((_, bucket) => points.get(bucket) ?? null),
    }));
  return { times, step, series, truncated: found.size > mostSeries };
}
