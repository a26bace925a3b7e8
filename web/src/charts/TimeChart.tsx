import { type PointerEvent, useEffect, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { spanText, type Zone, zonePreference } from "../time/format";
import type { Range } from "../time/range";
import { classes, countText, numberText } from "../ui/text";
import { useTheme } from "../ui/theme";
import { pointAt, usePointedTime } from "./crosshair";
import { drawPlot, type Shape, type Threshold } from "./plot";
import type { Timeline } from "./series";
import "./charts.css";

const mostInTooltip = 12;

interface Marker {
  time: number;
  label: string;
}

interface Props {
  label: string;
  timeline: Timeline;
  shape: Shape;
  /** Without one, it takes the room that its column has left. */
  height?: number;
  /** For buckets that are days of one zone, whichever the user prefers. */
  zone?: Zone;
  /** A stretch to show as selected. */
  marked?: Range;
  /** Moments to draw a line at. */
  markers?: Marker[];
  /** Values to draw a line at, which stay within the scale. */
  thresholds?: Threshold[];
  /** Stretches to shade as bad. */
  bands?: Range[];
  /** Hears of a drag, or a click on one bucket. */
  onSelect: (range: Range, withShift: boolean) => void;
}

export function TimeChart(props: Props) {
  const { label, timeline, shape, height, marked, markers = [], thresholds = [], bands = [], onSelect } = props;
  const host = useRef<HTMLDivElement>(null);
  const [area, setArea] = useState<HTMLElement>();
  const [preferred, theme] = [zonePreference.use(), useTheme()];
  const zone = props.zone ?? preferred;

  // biome-ignore lint/correctness/useExhaustiveDependencies: the canvas takes its colours from the theme's CSS, and thresholds count by value
  useEffect(() => {
    const element = host.current;
    if (!element) return;
    const plot = drawPlot(element, timeline, shape, zone, thresholds);
    const resizing = new ResizeObserver(() =>
      plot.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    resizing.observe(element);
    setArea(plot.over);
    return () => {
      resizing.disconnect();
      plot.destroy();
    };
  }, [timeline, shape, zone, height, theme, JSON.stringify(thresholds)]);

  const pointing = usePointing(timeline, onSelect);
  const { times, step } = timeline;
  const [start = 0, length] = [times[0], times.length * step];
  const band = ({ from, to }: Range) => {
    const percent = (time: number) => Math.min(100, Math.max(0, (100 * (time - start)) / length));
    return { left: `${percent(from)}%`, right: `${100 - percent(to)}%` };
  };
  const overlay = (
    <div className="chart-area" {...pointing.handlers}>
      {markersIn(markers, { from: start, to: start + length }).map(({ time, label }, index, all) => {
        const [before, after] = [all[index - 1]?.time ?? start, all[index + 1]?.time ?? start + length];
        // The last label goes to the left of its line if there is far more room there.
        const leads = index === all.length - 1 && time - before > 3 * (after - time);
        const room = leads ? { from: (before + time) / 2, to: time } : { from: time, to: after };
        return (
          <div key={time} className={classes("chart-marker", leads && "leading")} style={band(room)}>
            {label}
          </div>
        );
      })}
      {bands.map((range) => (
        <div key={range.from} className="chart-band bad" style={band(range)} />
      ))}
      {!pointing.range && <Crosshair start={start} length={length} />}
      {marked && <div className="chart-band selected" style={band(marked)} />}
      {pointing.range && (
        <div className={`chart-band ${pointing.dragging ? "selected" : ""}`} style={band(pointing.range)} />
      )}
      {pointing.range && (
        <Tooltip
          zone={zone}
          timeline={timeline}
          shape={shape}
          range={pointing.range}
          markers={markersIn(markers, pointing.range)}
          bucket={pointing.dragging ? undefined : pointing.bucket}
          style={band(pointing.range)}
        />
      )}
    </div>
  );
  return (
    <div
      ref={host}
      className={classes("chart", height === undefined && "filling")}
      style={{ height }}
      role="img"
      aria-label={label}
    >
      {area && createPortal(overlay, area)}
    </div>
  );
}

/** The moment that the pointer is on in another chart. */
function Crosshair({ start, length }: { start: number; length: number }) {
  const share = ((usePointedTime() ?? Number.NaN) - start) / length;
  return share >= 0 && share <= 1 && <div className="chart-crosshair" style={{ left: `${100 * share}%` }} />;
}

/** The markers within a range, in order, with those of one moment joined. */
function markersIn(markers: Marker[], { from, to }: Range): Marker[] {
  const within = markers.filter(({ time }) => time >= from && time < to).sort((a, b) => a.time - b.time);
  return [...Map.groupBy(within, ({ time }) => time)].map(([time, alike]) => ({
    time,
    label: [...new Set(alike.map(({ label }) => label))].join(", "),
  }));
}

/** Follows the pointer in whole buckets. */
function usePointing({ times, step }: Timeline, onSelect: Props["onSelect"]) {
  const [bucket, setBucket] = useState<number>();
  const [anchor, setAnchor] = useState<number>();
  const bucketAt = ({ clientX, currentTarget }: PointerEvent) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return Math.min(times.length - 1, Math.max(0, Math.floor(((clientX - left) / width) * times.length)));
  };
  const between = (one: number, other = one): Range => {
    const start = times[0] ?? 0;
    return { from: start + Math.min(one, other) * step, to: start + (Math.max(one, other) + 1) * step };
  };
  const middle = bucket === undefined ? undefined : between(bucket).from + step / 2;
  useEffect(() => {
    if (middle === undefined) return;
    pointAt(middle);
    return () => pointAt(undefined);
  }, [middle]);
  const leave = () => {
    setBucket(undefined);
    setAnchor(undefined);
  };
  const handlers = {
    onPointerMove: (event: PointerEvent) => setBucket(bucketAt(event)),
    onPointerDown(event: PointerEvent) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      setAnchor(bucketAt(event));
    },
    onPointerUp(event: PointerEvent) {
      if (anchor !== undefined) onSelect(between(anchor, bucketAt(event)), event.shiftKey);
      leave();
    },
    onPointerLeave: leave,
    onPointerCancel: leave,
  };
  const range = bucket === undefined ? undefined : between(bucket, anchor);
  return { handlers, bucket, range, dragging: anchor !== undefined && anchor !== bucket };
}

function Tooltip(props: {
  timeline: Timeline;
  shape: Shape;
  range: Range;
  zone: Zone;
  markers: Marker[];
  bucket?: number;
  style: { left: string; right: string };
}) {
  const { timeline, range, zone, bucket = -1 } = props;
  const { left, right } = props.style;
  const side = Number.parseFloat(left) > 50 ? { right: `calc(100% - ${left})` } : { left: `calc(100% - ${right})` };
  const present = timeline.series
    .flatMap(({ values, ...series }, index) => {
      const value = values[bucket];
      // A bar of nothing is not drawn, but a line at zero is.
      return value == null || (value === 0 && props.shape === "bars") ? [] : [{ ...series, index, value }];
    })
    .sort((a, b) => b.value - a.value);
  return (
    <div className="chart-tooltip floating" style={side}>
      <p className="muted">{spanText(range, zone)}</p>
      {props.markers.length > 0 && (
        <p className="ellipsis marked">{props.markers.map(({ label }) => label).join(", ")}</p>
      )}
      {present.slice(0, mostInTooltip).map(({ index, name, colour, value }) => (
        <p key={index} className="row">
          <Swatch colour={colour} />
          <span className="ellipsis">{name}</span>
          <b className="push">{(timeline.format ?? numberText)(value)}</b>
        </p>
      ))}
      {present.length > mostInTooltip && <p className="muted">and {countText(present.length - mostInTooltip)} more</p>}
    </div>
  );
}

export const Swatch = ({ colour }: { colour: string }) => <span className="swatch" style={{ background: colour }} />;
