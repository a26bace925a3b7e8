import type { Reply } from "../api/client";
import { paletteColour, paletteSize } from "../charts/series";
import type { Item } from "../explore/explorer";
import type { LogRow } from "../logs/signal";

export type Analysis = Reply<"get", "/projects/{project}/traces/{trace_id}/waterfall">;
export type Bar = Analysis["rows"][number];
export type Label = Analysis["labels"][number];
export type Segment = Analysis["critical_path"][number];
export type Part = Analysis["account"][number];

/** Nanoseconds from the start of the trace. */
export interface Period {
  from: number;
  to: number;
}

interface Place {
  /** Stays the same when the trace is read again. */
  key: string;
  index: number;
  /** The index of its last descendant, or its own. */
  last: number;
  depth: number;
  parent?: Entry;
  start: number;
  isError: boolean;
  /** It or a descendant is an error. */
  holdsError: boolean;
  /** It or a descendant is on the critical path. */
  holdsPath: boolean;
}

export interface SpanEntry extends Place {
  type: "span";
  bar: Bar;
  label: Label;
  path?: Segment[];
  lines?: LineEntry[];
}

export interface LineEntry extends Place {
  type: "line";
  row: LogRow;
}

/** The heading of the lines that belong to no span here. */
interface LooseEntry extends Place {
  type: "loose";
}

export type Entry = SpanEntry | LineEntry | LooseEntry;

export type Trace = ReturnType<typeof traceOf>;

/** A trace's spans and log lines as one tree, in the order in which they are shown. */
export function traceOf(analysis: Analysis, lines: Item<LogRow>[]) {
  const spans = analysis.rows.map((bar) => spanEntry(bar, analysis.labels[bar.label] as Label));
  for (const segment of analysis.critical_path) {
    const span = spans[segment.row] as SpanEntry;
    span.holdsPath = true;
    span.path ??= [];
    span.path.push(segment);
  }
  const loose = attach(spans, lines, analysis.time);
  const entries = interleave(spans, loose);

  const came = spans.filter(({ bar }) => bar.oddity !== "missing");
  const services = [...new Set(came.map(({ label }) => label.service))];
  const counts = { spans: came.length, errors: came.filter(({ isError }) => isError).length };
  const colours = coloursOf([...services.map((name) => ({ kind: "service" as const, name })), ...analysis.account]);
  return { ...analysis, spans, entries, services, counts, colourOf: colours };
}

function spanEntry(bar: Bar, label: Label): SpanEntry {
  const { span_id, depth, start_ns: start, error: isError = false } = bar;
  const key = `${span_id}/${label.kind}`;
  return {
    type: "span",
    key,
    index: 0,
    last: 0,
    depth,
    start,
    isError,
    holdsError: isError,
    holdsPath: false,
    bar,
    label,
  };
}

const unplaced = { index: 0, last: 0, depth: 0, start: 0, isError: false, holdsError: false, holdsPath: false };

/** Gives each line to its span, and returns those that have none. */
function attach(spans: SpanEntry[], lines: Item<LogRow>[], origin: string): LineEntry[] {
  const named = new Set(lines.map(({ row }) => row.span_id));
  const byId = new Map<string, SpanEntry[]>();
  for (const span of spans) {
    const id = span.bar.span_id;
    if (named.has(id)) byId.set(id, [...(byId.get(id) ?? []), span]);
  }
  const loose: LineEntry[] = [];
  for (const { id, row } of lines) {
    const isError = row.level === "error" || row.level === "fatal";
    const start = nanosBetween(origin, row.time);
    const line: LineEntry = { ...unplaced, type: "line", key: id, start, isError, holdsError: isError, row };
    const namesakes = byId.get(row.span_id);
    const span = namesakes?.find(({ label }) => label.service === row.service) ?? namesakes?.[0];
    if (span) span.lines ??= [];
    (span?.lines ?? loose).push(line);
  }
  return loose;
}

/** Puts each span's lines among its children, by time. */
function interleave(spans: SpanEntry[], loose: LineEntry[]): Entry[] {
  const entries: Entry[] = [];
  const open: { entry: Entry; lines: LineEntry[]; placed: number }[] = [];
  const add = (entry: Entry) => {
    entry.index = entry.last = entries.push(entry) - 1;
    entry.depth = open.length;
    entry.parent = open.at(-1)?.entry;
  };
  const addLinesUntil = (time: number) => {
    const top = open.at(-1);
    for (let line = top?.lines[top.placed]; top && line && line.start <= time; line = top.lines[++top.placed])
      add(line);
  };
  const closeTo = (depth: number) => {
    for (; open.length > depth; open.pop()) addLinesUntil(Number.POSITIVE_INFINITY);
  };
  const enter = (entry: Entry, lines: LineEntry[] = []) => {
    closeTo(entry.depth);
    addLinesUntil(entry.start);
    add(entry);
    open.push({ entry, lines, placed: 0 });
  };
  for (const span of spans) enter(span, span.lines);
  if (loose.length > 0) enter({ ...unplaced, type: "loose", key: "loose" }, loose);
  closeTo(0);

  for (const { parent, last, holdsError, holdsPath } of entries.toReversed()) {
    if (!parent) continue;
    parent.last = Math.max(parent.last, last);
    parent.holdsError ||= holdsError;
    parent.holdsPath ||= holdsPath;
  }
  return entries;
}

type Owner = Pick<Part, "kind" | "name">;

const gapColours: Partial<Record<Owner["kind"], string>> = {
  network: "var(--level-other)",
  skew: "var(--muted)",
  untraced: "var(--line-strong)",
};

/** A name has the same colour in every trace, unless an earlier one has taken it and others are free. */
function coloursOf(owners: Owner[]): (owner: Owner) => string {
  const keyOf = ({ kind, name }: Owner) => `${kind} ${name}`;
  const greyless = paletteSize - 1;
  const [slots, taken] = [new Map<string, number>(), new Set<number>()];
  for (const key of new Set(owners.filter(({ kind }) => !gapColours[kind]).map(keyOf))) {
    if (taken.size === greyless) taken.clear();
    let slot = [...key].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 65_521, 0) % greyless;
    while (taken.has(slot)) slot = (slot + 1) % greyless;
    taken.add(slot);
    slots.set(key, slot);
  }
  return (owner) => gapColours[owner.kind] ?? paletteColour(slots.get(keyOf(owner)) ?? greyless);
}

/** The distance between two of the API's times. A Date would drop all below a millisecond. */
export function nanosBetween(from: string, to: string): number {
  const belowMs = (time: string) => Number((/\.\d{3}(\d+)/.exec(time)?.[1] ?? "").padEnd(6, "0"));
  return (Date.parse(to) - Date.parse(from)) * 1e6 + belowMs(to) - belowMs(from);
}

/** What stands in for the analysis of a trace that has only log lines. */
export function withoutSpans(lines: Item<LogRow>[]): Analysis {
  const [time = "", end = time] = [lines[0]?.row.time, lines.at(-1)?.row.time];
  const nothing = { labels: [], rows: [], critical_path: [], account: [], truncated: false };
  return { ...nothing, time, duration_ns: nanosBetween(time, end) };
}

/** The entries that are not inside a folded one. */
export function unfolded(entries: Entry[], folded: ReadonlySet<string>): Entry[] {
  let hiddenUntil = -1;
  return entries.filter((entry) => {
    if (entry.index <= hiddenUntil) return false;
    if (entry.last > entry.index && folded.has(entry.key)) hiddenUntil = entry.last;
    return true;
  });
}

export const timeOnPath = (span: SpanEntry, counts: (segment: Segment) => boolean) =>
  (span.path ?? []).reduce((sum, segment) => sum + (counts(segment) ? segment.duration_ns : 0), 0);

/** The span that has the most of one part of the account. */
export function mostToBlame(trace: Trace, part: number): SpanEntry | undefined {
  let [found, most]: [SpanEntry | undefined, number] = [undefined, 0];
  for (const span of trace.spans) {
    const time = timeOnPath(span, (segment) => segment.part === part);
    if (time > most) [found, most] = [span, time];
  }
  return found;
}
