import { total } from "../charts/series";
import type { Range } from "../time/range";

/** Counts of requests by time and duration. */
export interface Heat {
  times: number[];
  step: number;
  /** Band i holds the durations from bounds[i] up to bounds[i + 1]. */
  bounds: number[];
  /** By time, then by band. */
  counts: number[][];
}

export interface Cell {
  column: number;
  band: number;
}

/** A stretch of time, and of durations from least up to under. */
export interface Area extends Range {
  least: number;
  under: number;
}

/** Drops the empty bands at either end, and joins neighbours until there are at most `most`. */
export function condensed(heat: Heat, most: number): Heat {
  const isUsed = heat.bounds.slice(1).map((_, band) => heat.counts.some((counts) => counts[band]));
  const [first, end] = [isUsed.indexOf(true), isUsed.lastIndexOf(true) + 1];
  if (first < 0) return { ...heat, bounds: [], counts: [] };
  const joined = Math.ceil((end - first) / most);
  const starts = Array.from({ length: Math.ceil((end - first) / joined) }, (_, band) => first + band * joined);
  return {
    ...heat,
    bounds: [...starts, end].map((index) => heat.bounds[index] ?? 0),
    counts: heat.counts.map((counts) => starts.map((start) => total(counts.slice(start, start + joined)))),
  };
}

/** The area that has two cells at its corners, and how many requests are in it. */
export function areaBetween({ times, step, bounds, counts }: Heat, one: Cell, other: Cell): Area & { count: number } {
  const [left, right] = [Math.min(one.column, other.column), Math.max(one.column, other.column)];
  const [low, high] = [Math.min(one.band, other.band), Math.max(one.band, other.band)];
  return {
    from: times[left] ?? 0,
    to: (times[right] ?? 0) + step,
    least: bounds[low] ?? 0,
    under: bounds[high + 1] ?? 0,
    count: total(counts.slice(left, right + 1).flatMap((column) => column.slice(low, high + 1))),
  };
}

/** The newest of the cells that hold the slowest requests. */
export function slowestCell({ bounds, counts }: Heat): Cell {
  const band = bounds.length - 2;
  return { band, column: counts.findLastIndex((column) => column[band]) };
}

const mostTicks = 7;

/** Round durations among the bounds, each with the share of the height that is below it. */
export function durationTicks(bounds: number[]): { ms: number; share: number }[] {
  const [least = 0, most = 0] = [bounds[0] || bounds[1], bounds.at(-1)];
  const powers = Array.from({ length: 15 }, (_, index) => 10 ** (index - 6));
  const within = (digits: number[]) =>
    powers.flatMap((power) => digits.map((digit) => digit * power)).filter((ms) => ms >= least && ms <= most);
  const round =
    [
      [1, 1.5, 2, 3, 5, 7],
      [1, 2, 5],
      [1, 3],
    ]
      .map(within)
      .find(({ length }) => length <= mostTicks) ?? within([1]);
  const every = Math.ceil(round.length / mostTicks);
  return (round.length > 1 ? round.filter((_, index) => index % every === 0) : [bounds[0] ?? 0, most]).map((ms) => {
    const band = Math.max(0, bounds.findIndex((bound) => bound >= ms) - 1);
    const [low = 0, high = 0] = bounds.slice(band);
    return { ms, share: (band + (ms - low) / (high - low)) / (bounds.length - 1) };
  });
}
