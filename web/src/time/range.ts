/** Milliseconds since the epoch; from is inclusive and to exclusive. */
export interface Range {
  from: number;
  to: number;
}

/** A range as the address holds it: each end is RFC 3339, now or now-15m. */
export interface RangeText {
  from?: string;
  to?: string;
}

export const second = 1000;
export const minute = 60 * second;
export const hour = 60 * minute;
export const day = 24 * hour;

export const defaultFrom = "now-1h";

const units = [
  { symbol: "w", name: "week", ms: 7 * day },
  { symbol: "d", name: "day", ms: day },
  { symbol: "h", name: "hour", ms: hour },
  { symbol: "m", name: "minute", ms: minute },
  { symbol: "s", name: "second", ms: second },
  { symbol: "ms", name: "millisecond", ms: 1 },
];

/** Reads now-15m as its count and unit. */
export function parseAgo(text: string) {
  const [, count, symbol] = /^now-(\d{1,5})([a-z]+)$/.exec(text) ?? [];
  const unit = units.find((unit) => unit.symbol === symbol);
  return unit && { count: Number(count), unit };
}

/** Reads a length of time as people type it, such as "45 min" or "last 2 Days", and returns now-45m. */
export function typedAgo(typed: string): string | undefined {
  const [, count, word] = /^(?:last |past |now-)?\s*([1-9]\d{0,4})\s*([a-z]+)$/.exec(typed.trim().toLowerCase()) ?? [];
  const unit = units.find(({ symbol, name }) => word === symbol || (word && `${name}s`.startsWith(word)));
  return unit && `now-${count}${unit.symbol}`;
}

function instant(text: string, now: number): number {
  const ago = parseAgo(text);
  if (ago) return now - ago.count * ago.unit.ms;
  if (text === "now") return now;
  return /^\d{4}-\d\d-\d\dT.*(Z|[+-]\d\d:\d\d)$/.test(text) ? Date.parse(text) : Number.NaN;
}

/** The range at a moment, or undefined if an end is unreadable or they are the wrong way round. */
export function resolveRange({ from = defaultFrom, to = "now" }: RangeText, now: number): Range | undefined {
  const range = { from: Math.max(0, instant(from, now)), to: instant(to, now) };
  return range.from < range.to ? range : undefined;
}

export function rangeText({ from, to }: Range): Required<RangeText> {
  return { from: new Date(from).toISOString(), to: new Date(to).toISOString() };
}

/** The moment after a date such as 2027-01-02, in UTC. */
export const endOfDay = (date: string) => new Date(Date.parse(date) + day).toISOString();

/** Twice as long about the same middle, but not into the future. */
export function widen({ from, to }: Range, now: number): Range {
  const end = Math.max(to, Math.min(now, to + Math.ceil((to - from) / 2)));
  return { from: Math.max(0, end - 2 * (to - from)), to: end };
}

const steps = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * second, count * minute]),
  ...[1, 2, 3, 6, 12].map((count) => count * hour),
  ...[1, 2, 7, 30].map((count) => count * day),
].sort((a, b) => a - b);

/** The shortest round step that cuts a range into at most this many buckets. */
export function stepFor({ from, to }: Range, buckets: number): number {
  return steps.find((step) => (to - from) / step <= buckets) ?? 365 * day;
}

/** A length of time in its largest whole unit, such as 5m. */
export function durationText(ms: number): string {
  const unit = units.find((unit) => ms % unit.ms === 0);
  return unit ? `${ms / unit.ms}${unit.symbol}` : `${ms}ms`;
}
