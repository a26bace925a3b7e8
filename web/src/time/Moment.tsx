import { distanceText, exactTimeText, timeText, zonePreference } from "./format";
import { second } from "./range";

/** A time as its distance from now, and exactly under the pointer. */
export function Moment({ time, otherwise = "Never" }: { time?: string; otherwise?: string }) {
  const zone = zonePreference.use();
  if (!time) return <span className="muted">{otherwise}</span>;
  return (
    <time className="nowrap" dateTime={time} title={exactTimeText(time, zone)}>
      {distanceText(time)}
    </time>
  );
}

export function Time({ time }: { time: string }) {
  const zone = zonePreference.use();
  return (
    <time className="nowrap muted" dateTime={time} title={exactTimeText(time, zone)}>
      {timeText(Date.parse(time), zone, second)}
    </time>
  );
}
