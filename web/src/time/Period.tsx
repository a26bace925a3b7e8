import { spanText, timeText, zonePreference } from "./format";
import { minute, type RangeText } from "./range";

/** A range of RFC 3339 times, either end of which may be open. */
export function Period({ from, to }: RangeText) {
  const zone = zonePreference.use();
  const text = (time: string) => timeText(Date.parse(time), zone, minute);
  if (from && to) return spanText({ from: Date.parse(from), to: Date.parse(to) }, zone);
  return from ? `Since ${text(from)}` : to ? `Until ${text(to)}` : "All time";
}
