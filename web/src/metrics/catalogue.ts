import { durationText, minute } from "../time/range";
import type { Metadata } from "./promql";
import type { Labels } from "./series";
import { writeName, writeSelector } from "./tokens";

/** A name that can be queried, with what its sender said of it. */
export interface Metric {
  name: string;
  /** What its own series are. A classic histogram's _count is a counter, and its _bucket has the buckets. */
  type: "counter" | "gauge" | "histogram" | "native histogram" | "summary" | "info";
  help: string;
  unit: string;
  /** It is worked out from events, and there in every project. */
  isDerived: boolean;
}

export function describe(name: string, metadata: Metadata): Metric {
  const about = (key: string) => (Object.hasOwn(metadata, key) ? metadata[key]?.[0] : undefined);
  const [, family = name, suffix = ""] = /^(.+)_(bucket|count|sum|total|info)$/.exec(name) ?? [];
  const own = about(name);
  const { help = "", unit = "", type = "" } = own ?? about(family) ?? {};
  const isStated = own && type !== "unknown";
  return {
    name,
    help,
    unit,
    type: isStated ? statedType(type, suffix) : typeBySuffix(suffix),
    isDerived: name.startsWith("plimsoll:"),
  };
}

function statedType(type: string, suffix: string): Metric["type"] {
  // Remote write 2.0 describes each series of a family under the series' own name.
  if (type === "histogram") return suffix ? typeBySuffix(suffix) : "native histogram";
  if (type === "summary") return suffix ? typeBySuffix(suffix) : type;
  return type === "counter" || type === "info" ? type : suffix === "info" ? "info" : "gauge";
}

function typeBySuffix(suffix: string): Metric["type"] {
  if (suffix === "bucket") return "histogram";
  return suffix === "info" ? "info" : suffix ? "counter" : "gauge";
}

export interface Narrowing {
  /** Labels and the values that they must have. */
  where?: Labels;
  by?: string[];
  /** The chart's step. A window shorter than that would leave samples out. */
  step?: number;
}

/** The usual questions about a metric by their titles, the most usual first. */
export function queriesFor({ name, type }: Metric, { where, by = [], step = 0 }: Narrowing): Record<string, string> {
  const window = durationText(Math.max(5 * minute, step));
  const selector = writeSelector(name, where);
  const across = (aggregation: string, inner: string, ...also: string[]) => {
    const labels = [...new Set([...also, ...by])].map(writeName).join(", ");
    return labels ? `${aggregation} by (${labels}) (${inner})` : `${aggregation}(${inner})`;
  };
  const rateOf = (metric: string) => `rate(${writeSelector(metric, where)}[${window}])`;
  const percentiles = (histogram: string) =>
    Object.fromEntries([95, 50, 99].map((p) => [`p${p}`, `histogram_quantile(${p / 100}, ${histogram})`]));
  const rate = across("sum", rateOf(name));
  const family = type === "histogram" ? name.replace(/_bucket$/, "") : name;
  const [count, sum] = [across("sum", rateOf(`${family}_count`)), across("sum", rateOf(`${family}_sum`))];

  switch (type) {
    case "counter":
      return { Rate: rate, Increase: across("sum", `increase(${selector}[${window}])`), "Each series": rateOf(name) };
    case "histogram":
      return { ...percentiles(across("sum", rateOf(name), "le")), Average: `${sum} / ${count}`, Rate: count };
    case "native histogram":
      return { ...percentiles(rate), Average: `histogram_avg(${rate})`, Rate: `histogram_count(${rate})` };
    case "summary":
      return { Quantiles: across("max", selector, "quantile"), Average: `${sum} / ${count}`, Rate: count };
    case "info":
      return { Count: across("count", selector), "Each series": selector };
    case "gauge":
      return {
        Average: across("avg", selector),
        Sum: across("sum", selector),
        Highest: across("max", selector),
        "Each series": selector,
      };
  }
}
