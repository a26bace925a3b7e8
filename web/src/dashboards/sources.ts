// Asks a signal, PromQL or SQL the same two questions: what are the values over time, and over the whole range?
import { api } from "../api/client";
import { valueNumber, valueText } from "../api/json";
import { paletteSize, type Timeline } from "../charts/series";
import { pathOf } from "../explore/explorer";
import { type Group, groupName, timelineOf } from "../explore/timeline";
import { instantQuery, type Labels, rangeQuery, seriesName, timelineOf as timelineOfMetrics } from "../metrics/promql";
import { joinFields } from "../search/tokens";
import { firstNumber, mostSeries, runSql, timelineOf as timelineOfRows } from "../sql/result";
import { durationText, type Range, rangeText, second } from "../time/range";
import { countText } from "../ui/text";
import type { SignalName } from "./model";
import { type Bound, inEnvironment } from "./scope";

/** All that decides a panel's answer. */
export interface Question {
  project: number;
  range: Range;
  env?: string;
  step: number;
  queries: Bound[];
}

export interface Total {
  group: Group;
  name: string;
  value: number | null;
}

export const mostLines = 100;
export const mostGroups = 10_000;
// Past this the server leaves series out, and says so.
const mostSeriesRead = 2000;

/** One read of a panel. */
export class Reading {
  /** Where the answer is partial or approximate. */
  readonly notes = new Set<string>();
  readonly question: Question;
  private readonly signal: AbortSignal;
  private readonly statistics = new Map<string, ReturnType<Reading["askStatistics"]>>();

  constructor(question: Question, signal: AbortSignal) {
    this.question = question;
    this.signal = signal;
  }

  async overTime(query: Bound): Promise<Timeline> {
    const { project, range, step } = this.question;
    if (query.signal) {
      const limit = query.limit ?? paletteSize;
      const { rows, truncated } = await this.stats(query.signal, query, { limit, step: durationText(step) });
      if (truncated) this.notes.add(`Only the ${limit} groups with the most events are drawn.`);
      return timelineOf(rows, step, (group) => ({ name: this.nameOfGroup(query, group), colour: "" }));
    }
    if (query.promql) {
      const { series } = await this.promql(rangeQuery(project, query.promql, range, step, mostSeriesRead));
      const peak = (points: [number, number][]) => Math.max(...points.map(([, value]) => Math.abs(value) || 0));
      const peaks = new Map(series.map((one) => [one, peak(one.points)]));
      const drawn = series.toSorted((a, b) => (peaks.get(b) ?? 0) - (peaks.get(a) ?? 0)).slice(0, mostLines);
      if (series.length > mostLines)
        this.notes.add(`Only the ${mostLines} highest of ${countText(series.length)} series are drawn.`);
      const timeline = timelineOfMetrics(drawn, range, step);
      const names = namesOf(drawn, query.legend);
      return { ...timeline, series: timeline.series.map((line, index) => ({ ...line, name: names[index] ?? "" })) };
    }
    const timeline = timelineOfRows(await this.sql(query), range);
    if (!timeline) throw new Error("a chart needs a column of times and a column of numbers");
    if (timeline.truncated) this.notes.add(`Only the ${mostSeries} highest series are drawn.`);
    const [only, ...others] = timeline.series;
    return only && query.legend && others.length === 0
      ? { ...timeline, series: [{ ...only, name: query.legend }] }
      : timeline;
  }

  /** The largest first. For PromQL these are the values at the end of the range. */
  async totals(query: Bound, limit: number): Promise<Total[]> {
    const all = await this.allTotals(query, limit);
    if (all.truncated || all.rows.length > limit) this.notes.add(`Only the ${countText(limit)} highest are shown.`);
    return all.rows.slice(0, limit);
  }

  private async allTotals(query: Bound, limit: number): Promise<{ rows: Total[]; truncated?: boolean }> {
    const { project, range } = this.question;
    if (query.signal) {
      const { rows, truncated } = await this.stats(query.signal, query, { limit });
      const total = ({ group, values }: (typeof rows)[number]) => ({
        group,
        name: this.nameOfGroup(query, group),
        value: valueNumber(values[query.agg ?? ""]),
      });
      return { rows: rows.map(total), truncated };
    }
    if (query.promql) {
      const { series } = await this.promql(instantQuery(project, query.promql, range.to, mostGroups));
      const names = namesOf(series, query.legend);
      const rows = series.map(({ labels, points: [[, value] = [0, Number.NaN]] }, index) => ({
        group: labels,
        name: names[index] ?? "",
        value: Number.isNaN(value) ? null : value,
      }));
      return { rows: rows.sort((a, b) => (b.value ?? -Number.MAX_VALUE) - (a.value ?? -Number.MAX_VALUE)) };
    }
    const result = await this.sql(query);
    if (result.rows.length > 1) this.notes.add(`This is from the first of ${countText(result.rows.length)} rows.`);
    return { rows: [{ group: {}, name: query.legend ?? "", value: firstNumber(result) }] };
  }

  async sql({ sql = "", parameters }: Bound) {
    const { project, range, env, step } = this.question;
    const all = { ...parameters, step: String(Math.ceil(step / second)) };
    const request = { sql, parameters: all, environment: env, ...rangeText(range) };
    const result = await runSql(project, request, this.signal);
    if (result.truncated) this.notes.add(`The result was cut off after ${countText(result.rows.length)} rows.`);
    return result;
  }

  events(name: SignalName, { q, sort, limit = 50 }: Bound) {
    return api.get(pathOf({ name }, ""), { ...this.selection(q), sort, limit }, this.signal);
  }

  private selection(search?: string) {
    const { project, range } = this.question;
    return { project, q: inEnvironment(this.question, search), ...rangeText(range) };
  }

  /** Queries that differ only in their aggregate share one request, so the events are read once. */
  private async stats(name: SignalName, query: Bound, options: { limit: number; step?: string }) {
    const eventsOf = ({ signal, q, by }: Bound) => JSON.stringify([signal, q, by]);
    const alike = this.question.queries.filter((other) => eventsOf(other) === eventsOf(query));
    const key = eventsOf(query) + JSON.stringify(options);
    const asked = this.statistics.get(key) ?? this.askStatistics(name, alike, options);
    this.statistics.set(key, asked);
    const { rows, truncated, approximate } = await asked;
    if (approximate.length > 0)
      this.notes.add("These are estimates, to about 1%: there are too many values for exact ones.");
    const agg = query.agg ?? "";
    return { truncated, rows: rows.map((row) => ({ ...row, values: { [agg]: row.values[agg] } })) };
  }

  private askStatistics(name: SignalName, alike: Bound[], options: { limit: number; step?: string }) {
    const [{ q, by = [] } = {}] = alike;
    const params = { ...this.selection(q), by: joinFields(by), agg: alike.map(({ agg }) => agg).join(), ...options };
    return api.get(pathOf({ name }, "/stats"), params, this.signal);
  }

  /** Runs a read of metrics as part of this one, so that it is abandoned with it. */
  private async promql({ queryFn }: ReturnType<typeof instantQuery>) {
    const answer = await queryFn({ signal: this.signal });
    for (const note of answer.notes) this.notes.add(note);
    return answer;
  }

  private nameOfGroup({ legend, by = [], agg = "" }: Bound, group: Group): string {
    if (legend?.includes("{{")) {
      const labels = Object.entries(group).map(([field, value]) => [field, valueText(value ?? "")]);
      return seriesName(Object.fromEntries(labels), legend);
    }
    if (by.length === 0) return legend || agg;
    const isAlone = this.question.queries.length === 1;
    return isAlone ? groupName(group, by) : `${groupName(group, by)} · ${legend || agg}`;
  }
}

/** Names series by their legend, or else by the labels that tell them apart. */
export function namesOf(series: { labels: Labels }[], legend = ""): string[] {
  const [{ labels: first } = { labels: {} }, ...others] = series;
  const isShared = (label: string) => others.length > 0 && others.every(({ labels }) => labels[label] === first[label]);
  const shared = new Set(Object.keys(first).filter((label) => label !== "__name__" && isShared(label)));
  const names = [...new Set(series.flatMap(({ labels }) => Object.keys(labels)))];
  return series.map(({ labels }) => {
    if (legend.includes("{{")) return seriesName(labels, legend);
    const { __name__: metric, ...rest } = labels;
    const telling = Object.entries(rest).filter(([label]) => !shared.has(label));
    const lacksAll = names.length > 0 && Object.keys(labels).length === 0;
    const values = lacksAll ? [`no ${names.join(" or ")}`] : telling.map(([, value]) => value);
    if (legend) return [...(metric && others.length === 0 ? [] : values), legend].join(" · ");
    if (!metric && values.length > 0 && values.length <= 3) return values.join(" · ");
    return seriesName({ ...Object.fromEntries(telling), __name__: metric ?? "" });
  });
}
