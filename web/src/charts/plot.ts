import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { clockText, dateText, type Zone } from "../time/format";
import { day, second } from "../time/range";
import { shortText } from "../ui/text";
import { stacked, type Timeline } from "./series";

export type Shape = "bars" | "lines";

/** Draws a timeline to fill host. uPlot only paints: the pointer is TimeChart's, so that touch works too. */
export function drawPlot(
  host: HTMLElement,
  { times, step, series, format = shortText }: Timeline,
  shape: Shape,
  zone: Zone,
): uPlot {
  const colour = (css: string) => {
    host.style.color = css;
    return getComputedStyle(host).color;
  };
  const [ink, rule] = [colour("var(--muted)"), colour("var(--line)")];
  const axis = { stroke: ink, font: '11px "Inter Variable", system-ui, sans-serif', ticks: { show: false }, gap: 4 };
  const bars = uPlot.paths.bars?.({
    align: 1,
    size: [1, Number.POSITIVE_INFINITY],
    gap: times.length > host.clientWidth / 5 ? 0 : 1,
  });

  // The tallest of a stack is painted first, and each lower one over it.
  const layers = shape === "bars" ? series.toReversed() : series;
  const heights = shape === "bars" ? stacked(series).reverse() : series.map(({ values }) => values);
  const style = (css: string): uPlot.Series =>
    shape === "bars"
      ? { fill: colour(css), width: 0, paths: bars, points: { show: false } }
      : { stroke: colour(css), width: 1.5, points: { show: true, size: 4, fill: colour(css), filter: isolatedPoints } };
  const isWhole = heights.every((values) => values.every((value) => value === null || Number.isInteger(value)));

  const options: uPlot.Options = {
    width: host.clientWidth,
    height: host.clientHeight,
    padding: [8, 18, 0, 0],
    ms: 1,
    tzDate: (ms) => (zone === "utc" ? uPlot.tzDate(new Date(ms), "Etc/UTC") : new Date(ms)),
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { range: [times[0] ?? 0, (times.at(-1) ?? 0) + step] },
      y: { range: (_, min, max) => [Math.min(min, 0) * 1.05, max > 0 ? max * 1.05 : 1] },
    },
    axes: [
      {
        ...axis,
        size: 22,
        space: step < second ? 110 : 76,
        grid: { show: false },
        values: (_, ticks, _axis, _space, gap) => ticks.map((tick) => tickText(tick, gap, zone)),
      },
      {
        ...axis,
        size: (_, labels) =>
          Math.max(format === shortText ? 44 : 54, ...(labels ?? []).map(({ length }) => 7 * length + 8)),
        space: host.clientHeight < 100 ? 14 : 26,
        grid: { stroke: rule, width: 1 },
        values: (_, ticks) => ticks.map((tick) => (isWhole && tick % 1 ? "" : format(tick))),
      },
    ],
    series: [{}, ...layers.map((layer) => style(layer.colour))],
  };
  const xs = shape === "bars" ? times : times.map((time) => time + step / 2);
  return new uPlot(options, [xs, ...heights], host);
}

export function tickText(ms: number, gap: number, zone: Zone): string {
  const startsDay = clockText(ms, zone) === "00:00:00.000";
  return gap >= day || startsDay ? dateText(ms, zone) : clockText(ms, zone, gap);
}

/** A value between two gaps has no line, so it needs a dot. */
function isolatedPoints(plot: uPlot, series: number): number[] {
  const values = Array.from<number | null | undefined>(plot.data[series] ?? []);
  return [...values.keys()].filter((i) => values[i] != null && values[i - 1] == null && values[i + 1] == null);
}
