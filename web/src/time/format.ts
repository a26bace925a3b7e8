import { preference } from "../ui/preference";
import { now } from "./clock";
import { day, defaultFrom, hour, minute, parseAgo, type Range, type RangeText, second } from "./range";

export const zones = { local: "Local time", utc: "UTC" };

export type Zone = keyof typeof zones;

export const zonePreference = preference<Zone>("zone", "local");

const months = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/** The zone's wall clock as 2027-01-02T09:23:21.123. A list formats thousands, for which Intl is too slow. */
export function wallClock(ms: number, zone: Zone): string {
  const offset = zone === "utc" ? 0 : new Date(ms).getTimezoneOffset() * minute;
  return new Date(ms - offset).toISOString().slice(0, -1);
}

const typedDate =
  /^(\d{4})[-/](\d\d)[-/](\d\d)(?:[ T](\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)?)? ?(Z|UTC)?(?:([+−-])(\d\d):?(\d\d))?$/;

/** Reads a time as it is typed or pasted from a log: year first, or since the epoch. NaN if it is neither. */
export function parseTyped(typed: string, zone: Zone): number {
  const text = typed.trim().toUpperCase();
  if (/^\d{10}(\d{3}){0,3}$/.test(text)) return Number(text.padEnd(13, "0").slice(0, 13));
  const [, year, month, date, hours = "0", minutes = "00", seconds = "", utc, sign, ...offset] =
    typedDate.exec(text) ?? [];
  const day = `${year}-${month}-${date}`;
  if (new Date(day).getUTCDate() !== Number(date)) return Number.NaN; // Date would take 30 February for 2 March
  const suffix = sign ? (sign === "+" ? "+" : "-") + offset.join(":") : utc || zone === "utc" ? "Z" : "";
  return Date.parse(`${day}T${hours.padStart(2, "0")}:${minutes}${seconds.replace(",", ".")}${suffix}`);
}

export function dateText(ms: number, zone: Zone): string {
  const wall = wallClock(ms, zone);
  const year = wall.slice(0, 4) === wallClock(now(), zone).slice(0, 4) ? "" : ` ${wall.slice(0, 4)}`;
  return `${months[Number(wall.slice(5, 7)) - 1]} ${Number(wall.slice(8, 10))}${year}`;
}

/** The time of day, with as many places as it takes to tell apart times a step apart. */
export function clockText(ms: number, zone: Zone, step = 1): string {
  return wallClock(ms, zone).slice(11, step < second ? 23 : step < minute ? 19 : 16);
}

export const timeText = (ms: number, zone: Zone, step = 1) => `${dateText(ms, zone)} ${clockText(ms, zone, step)}`;

export function zoneText(ms: number, zone: Zone): string {
  const offset = zone === "utc" ? 0 : -new Date(ms).getTimezoneOffset();
  const size = new Date(Math.abs(offset) * minute).toISOString().slice(11, 16);
  return offset === 0 ? "UTC" : `UTC${offset > 0 ? "+" : "−"}${size}`;
}

/** An event's time with every digit that it came with. */
export function exactTimeText(time: string, zone: Zone): string {
  const ms = Date.parse(time);
  const fraction = /\.\d+/.exec(time)?.[0] ?? "";
  return `${wallClock(ms, zone).slice(0, 19).replace("T", " ")}${fraction} ${zoneText(ms, zone)}`;
}

/** A range, as precisely as its length calls for. */
export function spanText({ from, to }: Range, zone: Zone): string {
  const isEnough = (step: number) => to - from >= 60 * step || (from % step === 0 && to % step === 0);
  const step = [minute, second].find(isEnough) ?? 1;
  const sameDay = dateText(from, zone) === dateText(to, zone);
  return `${timeText(from, zone, step)} – ${(sameDay ? clockText : timeText)(to, zone, step)}`;
}

/** "Last 15 minutes", if the range is of that kind. */
export function relativeText({ from = defaultFrom, to = "now" }: RangeText): string | undefined {
  const ago = to === "now" ? parseAgo(from) : undefined;
  return ago && (ago.count === 1 ? `Last ${ago.unit.name}` : `Last ${ago.count} ${ago.unit.name}s`);
}

const lengths = [
  { symbol: "h", ms: hour },
  { symbol: "min", ms: minute },
  { symbol: "s", ms: second },
  { symbol: "ms", ms: 1 },
  { symbol: "µs", ms: 1e-3 },
];

/** How long something took, to three figures: 850 µs, 12.5 ms, 1.2 s. */
export function elapsedText(ms: number): string {
  if (ms === 0) return "0";
  const rounded = (value: number) => Number(value.toPrecision(3));
  const unit = lengths.find((unit) => rounded(Math.abs(ms)) >= unit.ms) ?? { symbol: "ns", ms: 1e-6 };
  return `${rounded(ms / unit.ms)} ${unit.symbol}`;
}

const relative = new Intl.RelativeTimeFormat("en", { numeric: "always" });

const units = [
  ["day", day],
  ["hour", hour],
  ["minute", minute],
] as const;

/** How long ago, for where there is little room: 40s, 5m, 3h or 12d. */
export function ageText(time: string): string {
  const age = Math.max(0, now() - Date.parse(time));
  const [name, ms] = units.find(([, ms]) => age >= ms) ?? ["second", second];
  return `${Math.floor(age / ms)}${name[0]}`;
}

/** "5 minutes ago" or "in 7 days". */
export function distanceText(time: string): string {
  const distance = Date.parse(time) - now();
  const unit = units.find(([, ms]) => Math.abs(distance) >= ms);
  return unit ? relative.format(Math.round(distance / unit[1]), unit[0]) : "just now";
}
