import { paletteColour, type Timeline } from "../charts/series";
import { type Range, second } from "../time/range";
import { writeName, writeString } from "./tokens";

export type Labels = Record<string, string>;

export interface MetricSeries {
  labels: Labels;
  /** Times in milliseconds, with their values, which may be NaN or infinite. */
  points: [number, number][];
  /** Its values are the counts of native histograms. */
  isHistogram?: boolean;
}

export interface Answer {
  series: MetricSeries[];
  /** What the engine warns of, such as a rate of something that is no counter. */
  notes: string[];
}

type Sample = [seconds: number, value: string];
type HistogramSample = [seconds: number, histogram: { count: string }];

/** The data of a query's reply, as Prometheus writes it. */
export type Result =
  | { resultType: "scalar" | "string"; result: Sample }
  | { resultType: "vector"; result: { metric: Labels; value?: Sample; histogram?: HistogramSample }[] }
  | { resultType: "matrix"; result: { metric: Labels; values?: Sample[]; histograms?: HistogramSample[] }[] };

function pointOf([seconds, value]: Sample | HistogramSample): [number, number] {
  const text = typeof value === "string" ? value : value.count;
  return [Math.round(seconds * second), Number(text.replace("Inf", "Infinity"))];
}

export function seriesOf(data: Result): MetricSeries[] {
  switch (data.resultType) {
    case "matrix":
      return data.result.map(({ metric, values = [], histograms = [] }) => ({
        labels: metric,
        points: [...values, ...histograms].map(pointOf),
        isHistogram: histograms.length > 0,
      }));
    case "vector":
      return data.result.map(({ metric, value, histogram }) => ({
        labels: metric,
        points: [value, histogram].filter((sample) => sample !== undefined).map(pointOf),
        isHistogram: histogram !== undefined,
      }));
    default:
      return [{ labels: {}, points: [pointOf(data.result)] }];
  }
}

/** A series as PromQL would select it, or by a legend in which {{label}} stands for that label's value. */
export function seriesName(labels: Labels, legend = ""): string {
  if (legend)
    return legend.replace(/\{\{\s*(.*?)\s*\}\}/g, (_, name) => (Object.hasOwn(labels, name) && labels[name]) || "");
  const { __name__: metric = "", ...others } = labels;
  const pairs = Object.entries(others).map(([name, value]) => `${writeName(name)}=${writeString(value)}`);
  return pairs.length > 0 ? `${metric}{${pairs.join(", ")}}` : metric || "Value";
}

/** The answer to a range query. Each value goes in the bucket that ends at its time, and one that is not finite is a gap. */
export function timelineOf(series: MetricSeries[], { from, to }: Range, step: number, legend?: string): Timeline {
  const last = Math.floor(to / step) - 1;
  const first = Math.min(last, Math.floor(from / step));
  const times = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  return {
    times,
    step,
    series: series.map(({ labels, points }, index) => {
      const values = times.map((): number | null => null);
      for (const [time, value] of points) {
        const bucket = Math.round(time / step) - 1 - first;
        if (Number.isFinite(value) && bucket >= 0 && bucket < values.length) values[bucket] = value;
      }
      return { name: seriesName(labels, legend), colour: paletteColour(index), values };
    }),
  };
}
