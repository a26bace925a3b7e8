import { type PointerEvent, useState } from "react";
import { counted, countText, shortText } from "../ui/text";
import type { Metrics } from "./source";
import { clockText, dateText, dayText, durationText, weekdayText } from "./words";

type Bucket = Metrics["rows"][number];

/** A round number of at least most, whose half is whole too. */
function ceilingOf(most: number) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return power * ([2, 4, 6, 8].find((step) => step * power >= most) ?? 10);
}

function tickOf({ step, rows }: Metrics, { time }: Bucket, at: number) {
  const hour = new Date(time).getHours();
  if (step === "day") return (rows.length - at) % 7 === 2 && dateText(time);
  if (rows.length > 48) return hour === 0 && weekdayText(time);
  return hour % 6 === 0 && clockText(time);
}

/** A bar of events for each hour or day, with its failures at the foot. */
export function Chart({ period, ...metrics }: Metrics & { period: string }) {
  const { step, rows } = metrics;
  const [chosen, choose] = useState<number>();
  const top = ceilingOf(Math.max(...rows.map(({ events }) => events)));
  const bucket = chosen === undefined ? undefined : rows[chosen];
  const sumOf = (figure: "events" | "failed") => (bucket ? [bucket] : rows).reduce((sum, row) => sum + row[figure], 0);
  const when = bucket ? dayText(bucket.time) + (step === "hour" ? `, ${clockText(bucket.time)}` : "") : period;
  const [events, failed] = [counted(sumOf("events"), "event"), `${countText(sumOf("failed"))} failed`];

  function point({ clientX, currentTarget }: PointerEvent) {
    const { left, width } = currentTarget.getBoundingClientRect();
    choose(Math.max(0, Math.min(rows.length - 1, Math.floor(((clientX - left) / width) * rows.length))));
  }
  return (
    <div className="ca-chart">
      <p className="ca-readout">
        <strong>{when}</strong>
        <span className="ca-key">{events}</span>
        <span className="ca-key ca-key-failed">{failed}</span>
        {bucket?.avg_latency_ms != null && (
          <span className="ca-wide">{durationText(bucket.avg_latency_ms)} on average</span>
        )}
      </p>
      <div className="ca-scale" aria-hidden>
        {[top, top / 2, 0].map((level) => (
          <span key={level}>{shortText(level)}</span>
        ))}
      </div>
      <div
        className="ca-plot"
        onPointerDown={point}
        onPointerMove={point}
        onPointerLeave={({ pointerType }) => pointerType === "mouse" && choose(undefined)}
      >
        {rows.map((row, at) => (
          <div
            key={row.time}
            data-chosen={row === bucket}
            data-tick={tickOf(metrics, row, at) || undefined}
            aria-hidden
          >
            {row.events > 0 && <span style={{ height: `${(100 * row.events) / top}%` }} />}
            {row.failed > 0 && <span className="ca-failed" style={{ height: `${(100 * row.failed) / top}%` }} />}
          </div>
        ))}
        {rows.every((row) => row.events === 0) && <p>No events in this period</p>}
        {/* Lets the arrow keys and a screen reader step through the bars. */}
        <input
          type="range"
          aria-label={`Events by ${step}`}
          aria-valuetext={`${when}: ${events}, ${failed}`}
          max={rows.length - 1}
          value={chosen ?? rows.length - 1}
          onChange={({ target }) => choose(target.valueAsNumber)}
          onFocus={({ target }) => choose(target.valueAsNumber)}
          onBlur={() => choose(undefined)}
        />
      </div>
    </div>
  );
}
