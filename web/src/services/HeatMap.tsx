import { type CSSProperties, type KeyboardEvent, type PointerEvent, useEffect, useRef, useState } from "react";
import { tickText } from "../charts/plot";
import { elapsedText, spanText, zonePreference } from "../time/format";
import { minute, stepFor } from "../time/range";
import { usePhone } from "../ui/hooks";
import { counted } from "../ui/text";
import { useTheme } from "../ui/theme";
import { type Area, areaBetween, type Cell, durationTicks, type Heat, slowestCell } from "./heat";

// A lone slow request is what people look for, so the faintest cell is still plain to see.
const faintest = 0.25;

const moves: Partial<Record<string, [columns: number, bands: number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
  Home: [Number.NEGATIVE_INFINITY, 0],
  End: [Number.POSITIVE_INFINITY, 0],
};

const within = (value: number, most: number) => Math.max(0, Math.min(most, value));

export const durationsText = ({ least, under }: Area) => `${elapsedText(least)} to ${elapsedText(under)}`;

/** Requests by time and duration. A click, a drag or the keyboard selects an area. */
export function HeatMap({ heat, marked, onSelect }: { heat: Heat; marked?: Area; onSelect: (area: Area) => void }) {
  const zone = zonePreference.use();
  const { area, handlers } = useCursor(heat, onSelect);
  const reading = area && [spanText(area, zone), durationsText(area), counted(area.count, "request")].join(" · ");
  return (
    <div className="heat-map">
      <div
        className="heat-area"
        role="application"
        aria-label="Requests by time and duration. Arrow keys move, Shift extends, and Enter lists examples."
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes the arrow keys
        tabIndex={0}
        {...handlers}
      >
        <Cells heat={heat} />
        {marked && <div className="heat-box selected" style={boxOf(heat, marked)} />}
        {area && <div className="heat-box" style={boxOf(heat, area)} />}
        <Axes heat={heat} />
      </div>
      <small role="status">
        {reading ?? "Click or drag for examples. The stronger a cell, the more requests it has."}
      </small>
    </div>
  );
}

/** One pixel for each cell, which the style sheet stretches. */
function Cells({ heat: { times, bounds, counts } }: { heat: Heat }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [theme, bands] = [useTheme(), bounds.length - 1];
  // biome-ignore lint/correctness/useExhaustiveDependencies: the canvas takes its colour from the theme's CSS
  useEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context) return;
    const most = Math.max(2, ...counts.map((column) => Math.max(...column)));
    context.reset();
    context.fillStyle = getComputedStyle(context.canvas).color;
    for (const [x, column] of counts.entries()) {
      for (const [band, count] of column.entries()) {
        context.globalAlpha = count > 0 ? faintest + ((1 - faintest) * Math.log(count)) / Math.log(most) : 0;
        context.fillRect(x, bands - 1 - band, 1, 1);
      }
    }
  }, [counts, bands, theme]);
  return <canvas ref={canvas} width={times.length} height={bands} />;
}

function Axes({ heat: { times, step, bounds } }: { heat: Heat }) {
  const zone = zonePreference.use();
  const [from = 0, length] = [times[0], times.length * step];
  const gap = Math.max(minute, stepFor({ from, to: from + length }, usePhone() ? 4 : 8));
  const first = Math.ceil(from / gap) * gap;
  const ticks = Array.from({ length: Math.ceil((from + length - first) / gap) }, (_, index) => first + index * gap);
  return (
    <div className="heat-axes" aria-hidden>
      {durationTicks(bounds).map(({ ms, share }) => (
        <span key={ms} className="duration-tick" style={{ bottom: `${100 * share}%` }}>
          {elapsedText(ms)}
        </span>
      ))}
      {ticks.map((tick) => (
        <span key={tick} className="time-tick" style={{ left: `${(100 * (tick - from)) / length}%` }}>
          {tickText(tick, gap, zone)}
        </span>
      ))}
    </div>
  );
}

function boxOf({ times, step, bounds }: Heat, area: Area): CSSProperties {
  const across = (time: number) => within((100 * (time - (times[0] ?? 0))) / (times.length * step), 100);
  const up = (ms: number) => (100 * bounds.slice(1).filter((bound) => bound <= ms).length) / (bounds.length - 1);
  return { inset: `${100 - up(area.under)}% ${100 - across(area.to)}% ${up(area.least)}% ${across(area.from)}%` };
}

/** Follows the pointer and the arrow keys in whole cells. */
function useCursor(heat: Heat, onSelect: (area: Area) => void) {
  const [cursor, setCursor] = useState<Cell>();
  const [anchor, setAnchor] = useState<Cell>();
  const [columns, bands] = [heat.times.length, heat.bounds.length - 1];
  const nearest = (column: number, band: number) => ({
    column: within(Math.floor(column), columns - 1),
    band: within(Math.floor(band), bands - 1),
  });
  const cellAt = ({ clientX, clientY, currentTarget }: PointerEvent) => {
    const { left, bottom, width, height } = currentTarget.getBoundingClientRect();
    return nearest(((clientX - left) / width) * columns, ((bottom - clientY) / height) * bands);
  };
  const area = cursor && areaBetween(heat, anchor ?? cursor, cursor);
  const leave = () => {
    setCursor(undefined);
    setAnchor(undefined);
  };
  const handlers = {
    onPointerMove: (event: PointerEvent) => setCursor(cellAt(event)),
    onPointerDown(event: PointerEvent) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      setCursor(cellAt(event));
      setAnchor(cellAt(event));
    },
    onPointerUp(event: PointerEvent) {
      if (anchor) onSelect(areaBetween(heat, anchor, cellAt(event)));
      setAnchor(undefined);
    },
    onPointerLeave: leave,
    onPointerCancel: leave,
    onFocus: () => setCursor(cursor ?? slowestCell(heat)),
    onBlur: leave,
    onKeyDown(event: KeyboardEvent) {
      const [move, at] = [moves[event.key], cursor ?? slowestCell(heat)];
      if (move) {
        setAnchor(event.shiftKey ? (anchor ?? at) : undefined);
        setCursor(nearest(at.column + move[0], at.band + move[1]));
      } else if (area && ["Enter", " "].includes(event.key)) onSelect(area);
      else return;
      event.preventDefault();
    },
  };
  return { area, handlers };
}
