import { elapsedText } from "../../time/format";
import { percentText, shortText } from "../../ui/text";
import { dollarsText } from "../money";
import { calls } from "../signal";
import type { Figures } from "./figures";

export interface Measure {
  title: string;
  of: (figures: Figures) => number | null;
  format: (value: number) => string;
  /** The statistics that make it up, for a dashboard. */
  aggregates?: string[];
  /** In their place, for a share of tokens, which no statistic gives. */
  shareInSql?: string;
  /** Its groups add up to the whole, so they are stacked. */
  addsUp?: boolean;
  /** It is a percentile. */
  isTimed?: boolean;
}

const share = (part: number, whole: number) => (whole > 0 ? part / whole : null);

const all = {
  spend: { title: "Spend", of: ({ cost }) => cost, format: dollarsText, aggregates: ["sum(cost_usd)"], addsUp: true },
  calls: { title: "Calls", of: ({ count }) => count, format: shortText, aggregates: ["count"], addsUp: true },
  tokens: {
    title: "Tokens",
    of: ({ tokensIn, tokensOut }) => tokensIn + tokensOut,
    format: shortText,
    aggregates: ["input", "cache_read", "cache_write", "output"].map((kind) => `sum(${kind}_tokens)`),
    addsUp: true,
  },
  latency: {
    title: "Latency p95",
    of: ({ p95 }) => p95,
    format: elapsedText,
    aggregates: ["p95(duration_ms)"],
    isTimed: true,
  },
  first: {
    title: "First token p95",
    of: ({ firstP95 }) => firstP95,
    format: elapsedText,
    aggregates: ["p95(first_token_ms)"],
    isTimed: true,
  },
  errors: {
    title: "Error rate",
    of: ({ errors, count }) => share(errors, count),
    format: percentText,
    aggregates: [`ratio(${calls.failures})`],
  },
  cache: {
    title: "Cache hit rate",
    of: ({ cached, tokensIn }) => share(cached, tokensIn),
    format: percentText,
    shareInSql:
      "sum(ifNull(cache_read_tokens, 0)) / sum(ifNull(input_tokens, 0) + ifNull(cache_read_tokens, 0) + ifNull(cache_write_tokens, 0))",
  },
} satisfies Record<string, Measure>;

export const measures: Record<keyof typeof all, Measure> = all;

export function measureText({ of, format }: Measure, figures: Figures): string {
  const value = of(figures);
  return value === null ? "–" : format(value);
}
