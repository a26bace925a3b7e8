import type { Body, RowOf } from "../api/client";
import { formatOf, type Unit, unitOfAggregate } from "../charts/units";
import { pluralOf } from "../ui/text";

export type Alert = RowOf<"/projects/{project}/alerts">;
export type Rule = Body<"post", "/projects/{project}/alerts">;

/** A rule without how it stands, as the API takes it back. */
export function ruleOf(alert: Alert & { groups?: unknown }): Rule {
  const { id, version, services, author, updated, state, since, value, firing, pending, ...rest } = alert;
  const { error, evaluated, silenced_until, groups, ...rule } = rest;
  return rule;
}

function unitOf({ kind, agg }: Rule): Unit {
  return kind === "spend" ? "usd" : (unitOfAggregate(agg) ?? "number");
}

/** Writes the values that a rule compares. */
export const formatFor = (rule: Rule) =>
  rule.kind === "slo" ? (rate: number) => `${formatOf("number")(rate)}×` : formatOf(unitOf(rule));

/** A threshold with every digit that it was given. */
export function thresholdText(rule: Rule, value: number): string {
  const unit = unitOf(rule);
  if (unit === "ratio") return `${Number((value * 100).toPrecision(15))}%`;
  if (unit === "usd") return `$${value}`;
  return unit === "number" ? String(value) : `${value} ${unit}`;
}

const issueEvents = { any: "New or regressed issues", new: "New issues", regressed: "Regressed issues" };

/** A rule's condition in a line. */
export function conditionText(rule: Rule): string {
  const { signal = "logs", q, agg = "count", by, above, below, window, period } = rule;
  const write = (value: number) => thresholdText(rule, value);
  const bounds = [above != null && `above ${write(above)}`, below != null && `below ${write(below)}`]
    .filter(Boolean)
    .join(" or ");
  const matching = q && `matching ${q}`;
  const condition = {
    threshold: [agg, "of", pluralOf(signal), matching, bounds, `in ${window}`],
    promql: [rule.promql, bounds],
    absence: ["No", pluralOf(signal), matching, `in ${window}`],
    issue: [issueEvents[rule.on ?? "any"], matching],
    spend: ["Cost of LLM calls", matching, bounds, period ? `in a ${period}` : `in ${window}`],
    slo: [`Burn rate of ${rule.objective}% good`, pluralOf(signal), matching, bounds, `in ${window}`],
  }[rule.kind ?? "threshold"];
  return [condition.filter(Boolean).join(" "), by && `by ${by}`, rule.for && `for ${rule.for}`]
    .filter(Boolean)
    .join(", ");
}

export const groupText = (group: Record<string, string> = {}) =>
  Object.entries(group)
    .map(([name, value]) => `${name}=${value}`)
    .join(", ");

/** Pages about alerts keep themselves current. */
export const refetchInterval = 5000;
