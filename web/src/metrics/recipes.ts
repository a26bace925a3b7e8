// The usual questions about a metric, for those who would rather choose than write PromQL.
import type { Unit } from "../charts/units";
import { durationText, minute } from "../time/range";
import type { Catalogue, Metric } from "./metric";
import type { Labels } from "./series";
import { readString, tokenise, writeName, writeSelector } from "./tokens";

export interface Recipe {
  metric: Metric;
  /** The title of one of the metric's questions. Without one it is the most usual. */
  question?: string;
  /** Labels, with the values that they must have. */
  where?: Labels;
  by?: string[];
}

/** Each question's query by its title, the most usual first. A window is at least a step, so that no sample is left out. */
export function questionsOf({ metric: { name, type }, where, by = [] }: Recipe, step: number): Record<string, string> {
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

export function queryOf(recipe: Recipe, step: number): string {
  const questions = questionsOf(recipe, step);
  return questions[recipe.question ?? ""] ?? Object.values(questions)[0] ?? "";
}

/** The recipe that gives exactly this query, so that the query is the page's only state. */
export function recipeOf(query: string, catalogue: Catalogue, step: number): Required<Recipe> | undefined {
  const tokens = tokenise(query);
  const where = Object.fromEntries(
    tokens.flatMap(({ text }, index) =>
      text === "=" ? [[readString(tokens[index - 1]?.text ?? ""), readString(tokens[index + 1]?.text ?? "")]] : [],
    ),
  );
  const grouped = tokens.filter(({ within, kind }) => within === "labels" && kind !== "sign");
  const first = tokens.find(
    ({ kind, within }, index) =>
      kind === "metric" ||
      (kind === "value" && within === "matchers" && tokens[index - 1]?.text === "{" && tokens[index + 1]?.text !== "="),
  );
  const name = readString(first?.text ?? "");
  const family = name.replace(/_(sum|count)$/, "");
  for (const metric of [`${family}_bucket`, family, name].flatMap((name) => catalogue.get(name) ?? [])) {
    const implied = { histogram: "le", summary: "quantile" }[metric.type as string];
    const by = [...new Set(grouped.map(({ text }) => readString(text)))].filter((label) => label !== implied);
    const [question] =
      Object.entries(questionsOf({ metric, where, by }, step)).find(([, text]) => text === query) ?? [];
    if (question) return { metric, question, where, by };
  }
  return undefined;
}

const unitsBySuffix: Record<string, Unit> = {
  seconds: "seconds",
  milliseconds: "ms",
  bytes: "bytes",
  ratio: "ratio",
  percent: "percent",
  usd: "usd",
};

/** What a recipe's answer is measured in, as far as the metric's name tells. */
export function unitOf(recipe: Recipe): Unit {
  const { metric, question = Object.keys(questionsOf(recipe, 0))[0] } = recipe;
  const suffix = /_(seconds|milliseconds|bytes|ratio|percent|usd)(_total|_bucket|_sum)?$/.exec(metric.name)?.[1];
  const unit = unitsBySuffix[suffix ?? ""];
  if (metric.type !== "counter") return question === "Rate" ? "per_second" : (unit ?? "number");
  if (question === "Increase") return unit ?? "number";
  return unit === "bytes" ? "bytes_per_second" : unit === "seconds" ? "number" : "per_second";
}
