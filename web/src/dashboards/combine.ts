// Makes one table or one chart of the answers to several queries.
import type { Timeline } from "../charts/series";
import { type Group, groupKey } from "../explore/timeline";
import { levels } from "../logs/levels";
import { coloursOf } from "./colours";
import type { Total } from "./sources";

/** The first query's groups, each with its value in every query. */
export function joined([first = [], ...others]: Total[][]): { group: Group; values: (number | null)[] }[] {
  const keyOf = ({ __name__, ...group }: Group) => groupKey(Object.fromEntries(Object.entries(group).sort()));
  const lookups = others.map((totals) => new Map(totals.map(({ group, value }) => [keyOf(group), value])));
  return first.map(({ group, value }) => ({
    group,
    values: [value, ...lookups.map((lookup) => lookup.get(keyOf(group)) ?? null)],
  }));
}

/** Several timelines on the finest of their buckets. Retention may have cut one short, and SQL chooses its own. */
export function overlaid(timelines: Timeline[]): Timeline {
  const drawn = timelines.filter(({ times, series }) => times.length > 0 && series.length > 0);
  const step = Math.min(...drawn.map(({ step }) => step));
  const start = Math.min(...drawn.map(({ times }) => times[0] ?? 0));
  const end = Math.max(...drawn.map(({ times, step }) => (times.at(-1) ?? 0) + step));
  const times = Array.from({ length: Math.ceil((end - start) / step) || 0 }, (_, index) => start + index * step);
  const series = drawn.flatMap((own) =>
    own.series.map(({ name, values }) => ({
      name,
      values: times.map((time) => values[Math.floor((time - (own.times[0] ?? 0)) / own.step)] ?? null),
    })),
  );
  // Errors go at the foot of a stack, where a spike in them is plain.
  if (series.every(({ name }) => levels.includes(name)))
    series.sort((a, b) => levels.indexOf(a.name) - levels.indexOf(b.name));
  const colours = coloursOf(series.map(({ name }) => name));
  return { times, step, series: series.map((line, index) => ({ ...line, colour: colours[index] ?? "" })) };
}
