import type { Period, Segment } from "./trace";

/** The width of every drawing of a period, in its own units. It is about what a screen can tell apart. */
export const columns = 1000;

const shortestView = 100;

export const shareOf = (time: number, { from, to }: Period) => (time - from) / (to - from);

export const clamped = (share: number) => Math.min(1, Math.max(0, share));

export const periodOf = ({ start_ns, duration_ns }: Pick<Segment, "start_ns" | "duration_ns">): Period => ({
  from: start_ns,
  to: start_ns + duration_ns,
});

export const zoomText = ({ from, to }: Period) =>
  `${Math.floor(from)}-${Math.max(Math.ceil(to), Math.floor(from) + shortestView)}`;

/** The period that an address asks for, or else the whole trace. */
export function viewOf(zoom: string | undefined, duration: number): Period {
  const [from = 0, to = 0] = /^\d+-\d+$/.test(zoom ?? "") ? (zoom ?? "").split("-").map(Number) : [];
  return from < Math.min(to, duration) && Number.isFinite(to)
    ? { from, to }
    : { from: 0, to: Math.max(duration, shortestView) };
}

/**
 * An SVG path that fills the periods, which are in order. Those too close to tell apart become one,
 * so density says how much of what is drawn they truly fill.
 */
export function outline(periods: Period[], view: Period, leastWidth = 1) {
  const runs: Period[] = [];
  const columnOf = (time: number) => clamped(shareOf(time, view)) * columns;
  let filled = 0;
  for (const period of periods) {
    if (period.to < view.from || period.from > view.to) continue;
    filled += columnOf(period.to) - columnOf(period.from);
    const from = Math.min(columnOf(period.from), columns - leastWidth);
    const to = Math.max(from + leastWidth, columnOf(period.to));
    const last = runs.at(-1);
    if (last && from - last.to < 1) last.to = Math.max(last.to, to);
    else runs.push({ from, to });
  }
  const drawn = runs.reduce((sum, { from, to }) => sum + to - from, 0);
  const path = runs.map(({ from, to }) => `M${from.toFixed(1)} 0H${to.toFixed(1)}V1H${from.toFixed(1)}Z`).join("");
  return { path, density: filled / Math.max(drawn, 1) };
}

/** The critical path as runs of columns, each of the part that has the most time in them. */
export function dominantParts(path: Segment[], view: Period): (Period & { part: number })[] {
  const runs: (Period & { part: number })[] = [];
  const width = (view.to - view.from) / columns;
  for (let [column, next] = [0, 0]; column < columns; column++) {
    const [from, to] = [view.from + column * width, view.from + (column + 1) * width];
    const times = new Map<number, number>();
    for (let segment = path[next]; segment && segment.start_ns < to; segment = path[++next]) {
      const end = segment.start_ns + segment.duration_ns;
      const within = Math.min(end, to) - Math.max(segment.start_ns, from);
      if (within > 0) times.set(segment.part, (times.get(segment.part) ?? 0) + within);
      if (end > to) break;
    }
    const [part] = [...times].sort((a, b) => b[1] - a[1])[0] ?? [];
    const last = runs.at(-1);
    if (last && last.part === part) last.to = column + 1;
    else if (part !== undefined) runs.push({ from: column, to: column + 1, part });
  }
  return runs;
}

const units = [
  { symbol: "h", ns: 3600e9 },
  { symbol: "min", ns: 60e9 },
  { symbol: "s", ns: 1e9 },
  { symbol: "ms", ns: 1e6 },
  { symbol: "µs", ns: 1e3 },
];

/** Round times within a view, at most this many, each with as many places as tell it from the next. */
export function ticksOf(view: Period, most: number): { time: number; text: string }[] {
  const unit = units.find(({ ns }) => view.to >= 2 * ns) ?? { symbol: "ns", ns: 1 };
  const least = (view.to - view.from) / most / unit.ns;
  const power = Math.floor(Math.log10(least));
  const step = ([1, 2, 5].find((digit) => digit * 10 ** power >= least) ?? 10) * 10 ** power;
  const first = Math.ceil(view.from / unit.ns / step);
  const places = Math.min(12, Math.max(0, -Math.floor(Math.log10(step) + 1e-9)));
  return Array.from({ length: most + 1 }, (_, index) => (first + index) * step)
    .filter((value) => value * unit.ns < view.to)
    .map((value) => ({ time: value * unit.ns, text: value === 0 ? "0" : `${value.toFixed(places)} ${unit.symbol}` }));
}
