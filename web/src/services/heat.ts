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
