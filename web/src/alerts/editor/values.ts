// A rule as its form holds it: as typed, and with the fields of every kind, so that trying another kind loses nothing.
import { Problem } from "../../api/client";
import { typedAgo } from "../../time/range";
import { keyOf } from "../../ui/text";
import type { Rule } from "../rule";
import { type Kind, kinds } from "./kinds";

const durations = ["window", "short_window", "every", "for", "keep_firing", "delay", "forget_after", "repeat"] as const;
const numbers = ["above", "below", "objective", "max_groups"] as const;
const texts = [
  "name",
  "signal",
  "q",
  "agg",
  "by",
  "promql",
  "on",
  "period",
  "bad",
  "severity",
  "description",
  "webhook",
] as const;
const typedFields = [...texts, ...durations, ...numbers];

export type Typed = (typeof typedFields)[number];

export type Values = Record<Typed, string> &
  Required<Pick<Rule, "kind" | "channels" | "notify_no_data" | "ignore_failures" | "paused">>;

type Name = keyof Values;

const overTime: Name[] = ["for", "keep_firing", "delay", "forget_after"];

const fieldsOf: Record<Kind, Name[]> = {
  threshold: ["signal", "q", "agg", "by", "above", "below", "window", ...overTime, "notify_no_data"],
  absence: ["signal", "q", "by", "window", ...overTime],
  promql: ["promql", "above", "below", ...overTime, "notify_no_data"],
  issue: ["q", "on", "window"],
  spend: ["q", "by", "period", "above", "window", ...overTime, "notify_no_data"],
  slo: ["signal", "q", "by", "objective", "bad", "short_window", "above", "window", ...overTime, "notify_no_data"],
};

const ofEveryKind: Name[] = ["name", "every", "max_groups", "severity", "description", "webhook", "repeat"];

/** Whether a rule with these values has a use for a field. */
export function takes({ kind, period }: Values, field: Name): boolean {
  if (field === "window" && kind === "spend" && period) return false;
  return ofEveryKind.includes(field) || fieldsOf[kind].includes(field);
}

/** The values of a saved rule, or of the start of one in an address. */
export function valuesOf(given: Partial<Record<Typed | "kind", unknown>>, saved?: Rule): Values {
  const typed = Object.fromEntries(typedFields.map((field) => [field, String(given[field] ?? "")])) as Record<
    Typed,
    string
  >;
  const kind = keyOf(kinds, String(given.kind)) ?? (typed.promql ? "promql" : "threshold");
  const { channels = [], notify_no_data = false, ignore_failures = false, paused = false } = saved ?? {};
  return { ...typed, kind, channels, notify_no_data, ignore_failures, paused };
}

const isShare = ({ kind, agg }: Values) => kind === "threshold" && agg.trim().startsWith("ratio");

function readNumber(field: Typed, values: Values): number {
  const typed = values[field].trim();
  const refuse = (detail: string) => new Problem({ status: 400, field, detail });
  const isShared = isShare(values) && (field === "above" || field === "below");
  const unit = isShared || field === "objective" ? /\s*%$/ : values.kind === "spend" ? /^\$\s*/ : /^$/;
  const digits = typed.replace(unit, "");
  if (digits.includes(",")) throw refuse("write it without a comma, as in 1500 or 0.5");
  const number = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(digits) ? Number(digits) : Number.NaN;
  if (!Number.isFinite(number)) throw refuse(`“${typed}” is not a plain number`);
  if (!isShared) return number;
  if (digits !== typed) return Number((number / 100).toPrecision(15));
  if (number > 1) throw refuse(`a share is at most 1; for ${typed} percent, write ${typed}%`);
  return number;
}

/** The rule that some values spell. It throws a Problem that names a field which cannot be read. */
export function ruleFrom(values: Values): Rule {
  const given = <Field extends Typed>(fields: readonly Field[], read: (field: Field) => unknown) =>
    Object.fromEntries(
      fields.filter((field) => takes(values, field) && values[field].trim()).map((field) => [field, read(field)]),
    );
  const { kind, channels, ignore_failures, paused } = values;
  return {
    ...given(texts, (field) => values[field].trim()),
    ...given(durations, (field) => typedAgo(values[field])?.replace("now-", "") ?? values[field].trim()),
    ...given(numbers, (field) => readNumber(field, values)),
    ...{ kind, channels, ignore_failures, paused },
    notify_no_data: takes(values, "notify_no_data") && values.notify_no_data,
  };
}
