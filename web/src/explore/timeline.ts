import type { RowOf } from "../api/client";
import { valueNumber, valueText } from "../api/json";
import type { Timeline } from "../charts/series";
import { allOf, hasField, negation, only, term } from "../search/edit";
import type { Signal } from "./explorer";

export type StatsRow = RowOf<`/projects/{project}/${Signal["name"]}/stats`>;
export type Group = StatsRow["group"];

export const groupKey = (group: Group) => JSON.stringify(group);

export function groupName(group: Group, by: string[]): string {
  const values = Object.entries(group).sort(([a], [b]) => by.indexOf(a) - by.indexOf(b));
  return (
    values.map(([field, value]) => (value === null ? `no ${field}` : valueText(value) || '""')).join(" · ") || "All"
  );
}

/** The part of a search's events that are in one group. */
export function narrowedTo(search: string, group: Group): string {
  return Object.entries(group).reduce((narrowed, [field, value]) => {
    // One group has both the events that lack the field and those where it is null.
    if (value === null) return allOf(narrowed, `${negation(hasField(field))} OR ${term(field, "null")}`);
    return only(narrowed, field, valueText(value));
  }, search);
}

/** Turns statistics with a step into a series for each group, largest first. */
export function timelineOf(
  rows: StatsRow[],
  step: number,
  describe: (group: Group, index: number) => { name: string; colour: string },
): Timeline {
  const groups = [...Map.groupBy(rows, ({ group }) => groupKey(group)).values()];
  return {
    times: (groups[0] ?? []).map(({ time = "" }) => Date.parse(time)),
    step,
    series: groups.map((buckets, index) => ({
      ...describe(buckets[0]?.group ?? {}, index),
      values: buckets.map(firstValue),
    })),
  };
}

export const isShare = (agg = "") => agg.startsWith("ratio");

export const firstValue = ({ values }: StatsRow) => valueNumber(Object.values(values)[0]);
