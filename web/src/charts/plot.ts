import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { clockText, dateText, type Zone } from "../time/format";
import { day, second } from "../time/range";
import { shortText } from "../ui/text";
import { stacked, type Timeline } from "./series";

/** Bars and areas are stacked. */
export type Shape = "bars" | "lines" | "areas";

export interface Threshold {
  value: number;
  label?: string;
  /** A CSS colour. By default that of something bad. */
  colour?: string;
}

const fontFamily = '"Inter Variable", system-ui, sans-serif';

/** Draws a timeline to fill host. uPlot only paints: the pointer is TimeChart's, so that touch works too. */
export function drawPlot(
  host: HTMLElement,
  { times, step, series, format = shortText }: Timeline,
  shape: Shape,
  zone: Zone,
  thresholds: Threshold[],
): uPlot {
  // Each look-up recalculates the page's style, and many series share a colour.
  const known = new Map<string, string>();
  const colour = (css: string) => {
    if (!known.has(css)) {
      host.style.color = css;
      known.set(css, getComputedStyle(host).color);
    }
    return known.get(css) ?? "";
  };
  const [ink, rule] = [colour("var(--muted)"), colour("var(--line)")];
  const axis = { stroke: ink, font: `11px ${fontFamily}`, ticks: { show: false }, gap: 4 };
  const bars = uPlot.paths.bars?.({
    align: 1,
    size: [1, Number.POSITIVE_INFINITY],
    gap: times.length > host.clientWidth / 5 ? 0 : 1,
  });

  // The tallest of a stack is painted first, and each lower one over it.
  const layers = shape === "lines" ? series : series.toReversed();
  const heights = shape === "lines" ? series.map(({ values }) => values) : stacked(series).reverse();
  const style = (css: string): uPlot.Series =>
    shape === "bars"
      ? { fill: colour(css), width: 0, paths: bars, points: { show: false } }
      : {
          stroke: colour(css),
          fill: shape === "areas" ? colour(`color-mix(in srgb, ${css} 35%, var(--page))`) : undefined,
          width: 1.5,
          points: { show: true, size: 4, fill: colour(css), filter: isolatedPoints },
        };
  const levels = thresholds.map(({ value }) => value);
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
      y: {
        range(_, min, max) {
          const [least, most] = [Math.min(min, 0, ...levels), Math.max(max, 0, ...levels)];
          return [least * 1.05, most > 0 || least < 0 ? most * 1.05 : 1];
        },
      },
    },
    hooks: {
      draw: thresholds.map((line) => (plot: uPlot) => drawThreshold(plot, line, colour(line.colour ?? "var(--bad)"))),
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

function drawThreshold(plot: uPlot, { value, label = "" }: Threshold, colour: string) {
  const [{ ctx, bbox }, pixel, y] = [plot, uPlot.pxRatio, Math.round(plot.valToPos(value, "y", true))];
  ctx.save();
  Object.assign(ctx, { strokeStyle: colour, fillStyle: colour, lineWidth: pixel });
  Object.assign(ctx, { font: `${11 * pixel}px ${fontFamily}`, textAlign: "left", textBaseline: "bottom" });
  ctx.setLineDash([4 * pixel, 4 * pixel]);
  ctx.stroke(new Path2D(`M${bbox.left} ${y}h${bbox.width}`));
  ctx.fillText(label, bbox.left + 4 * pixel, y - pixel);
  ctx.restore();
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
