// Reads through the Prometheus HTTP API, which the OpenAPI document does not describe.
import { Problem, send } from "../api/client";
import { eventCaching } from "../api/queries";
import { type Fault, offsetOf } from "../editor/language";
import { minute, type Range, second } from "../time/range";
import type { Metadata } from "./metric";
import { type Answer, type Result, seriesOf } from "./series";

export { type Labels, type MetricSeries, seriesName, timelineOf } from "./series";

/** A refused query, with the place in it if it could not be parsed. */
class PromqlProblem extends Problem {
  readonly line?: number;
  readonly column?: number;

  constructor(status: number, { error, line, column }: { error: string; line?: number; column?: number }) {
    super({ status, detail: error });
    this.line = line;
    this.column = column;
  }
}

/** Where in a query the mistake is, if that is why a read of it failed. */
export function faultIn(expr: string, error: Error | null): Fault | undefined {
  if (!(error instanceof PromqlProblem) || !error.line) return undefined;
  return { detail: error.message, offset: offsetOf(expr, error.line, error.column ?? 1) };
}

interface Reply<Data> {
  data: Data;
  warnings?: string[];
  infos?: string[];
}

type Params = Record<string, string | number | undefined>;

async function ask<Data>(project: number, path: string, params: Params, signal: AbortSignal): Promise<Reply<Data>> {
  const given = Object.entries(params).filter(([, value]) => value !== undefined && value !== "");
  const form = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  const request = { headers: { "X-Plimsoll-Project": String(project) }, signal };
  const readRefusal = async (response: Response) => new PromqlProblem(response.status, await response.json());
  // A query may be too long for an address, but Prometheus has no POST for the other paths.
  const response = await ("query" in params
    ? send(`/prometheus/api/v1/${path}`, { ...request, method: "POST", body: form }, readRefusal)
    : send(`/prometheus/api/v1/${path}?${form}`, request, readRefusal));
  return response.json();
}

/** Options for useQuery. Their queryFn can also be called alone, to make several reads in one query. */
function read<Data, Shaped>(project: number, path: string, params: Params, shape: (reply: Reply<Data>) => Shaped) {
  return {
    queryKey: ["events", "promql", project, path, params],
    queryFn: async ({ signal }: { signal: AbortSignal }) => shape(await ask<Data>(project, path, params, signal)),
    ...eventCaching,
  };
}

const answerOf = ({ data, warnings = [], infos = [] }: Reply<Result>): Answer => ({
  series: seriesOf(data),
  notes: [...warnings, ...infos],
});

/** A query's values at the whole steps of a range, so that its points stay put when the range moves on. */
export function rangeQuery(project: number, query: string, { from, to }: Range, step: number, limit?: number) {
  const end = Math.floor(to / step) * step;
  const start = Math.min(end, (Math.floor(from / step) + 1) * step);
  return read(
    project,
    "query_range",
    { query, start: start / second, end: end / second, step: step / second, limit },
    answerOf,
  );
}

export const instantQuery = (project: number, query: string, at: number, limit?: number) =>
  read(project, "query", { query, time: at / second, limit }, answerOf);

/** Fails if a query cannot be parsed, and otherwise gives it laid out tidily. */
export const formatQuery = (project: number, query: string) =>
  read(project, "format_query", { query }, ({ data }: Reply<string>) => data);

/** Names change slowly, so ranges within the same minutes share an answer. */
const wholeMinutes = ({ from, to }: Range) => ({
  start: Math.floor(from / minute) * 60,
  end: Math.ceil(to / minute) * 60,
});

/** More than anyone reads through, and few enough to filter in the browser at each key. */
export const maxNames = 20_000;

const namesOf = ({ data }: Reply<string[] | null>) => data ?? [];

export const labelsQuery = (project: number, range: Range, match?: string) =>
  read(project, "labels", { ...wholeMinutes(range), "match[]": match, limit: maxNames }, namesOf);

export function labelValuesQuery(project: number, label: string, range: Range, match?: string) {
  const params = { ...wholeMinutes(range), "match[]": match, limit: maxNames };
  return read(project, `label/${encodeURIComponent(label)}/values`, params, namesOf);
}

export const metadataQuery = (project: number) => ({
  ...read(project, "metadata", {}, ({ data }: Reply<Metadata>) => data),
  staleTime: minute,
});
