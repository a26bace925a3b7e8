import type { EventRow } from "../explore/explorer";
import { itemsOf } from "../explore/useStoredItems";
import { joined, overlaid } from "./combine";
import type { Panel } from "./model";
import type { Bound } from "./scope";
import { mostGroups, mostLines, type Question, Reading } from "./sources";

const mostFigures = 12;
const usualRows = 100;

export type Answer = Awaited<ReturnType<typeof answer>>;
export type AnswerOf<Kind extends Answer["kind"]> = Extract<Answer, { kind: Kind }>;

/** Reads what a panel shows. The answer keeps its question, since it stays on show while the next is read. */
export async function answer(look: Pick<Panel, "type" | "trend">, question: Question, signal: AbortSignal) {
  const reading = new Reading(question, signal);
  const content = await contentOf(look, reading);
  return { ...content, question, notes: [...reading.notes] };
}

async function contentOf({ type, trend }: Pick<Panel, "type" | "trend">, reading: Reading) {
  const { queries } = reading.question;
  const [first = {}] = queries;
  const each = <Result>(ask: (query: Bound, index: number) => Promise<Result>) => Promise.all(queries.map(ask));

  if (type === "events" && first.signal) {
    const page = await reading.events(first.signal, first);
    const items = itemsOf<EventRow>(page);
    return { kind: "events", signal: first.signal, items, hasMore: Boolean(page.next_cursor) } as const;
  }
  if (type === "number")
    return { kind: "figures", figures: (await each((query) => figuresOf(reading, query, trend))).flat() } as const;
  if (type === "table" && first.sql) return { kind: "rows", result: await reading.sql(first) } as const;
  if (type === "table") {
    const limit = first.limit ?? usualRows;
    const sharesRequest = ({ signal, q, by }: Bound) =>
      signal && signal === first.signal && q === first.q && String(by) === String(first.by);
    // The later columns must have the first one's groups, however small those are by their own measure.
    const columns = await each((query, index) =>
      reading.totals(query, index === 0 || sharesRequest(query) ? limit : mostGroups),
    );
    return { kind: "groups", rows: joined(columns) } as const;
  }
  return { kind: "chart", timeline: overlaid(await each((query) => reading.overTime(query))) } as const;
}

async function figuresOf(reading: Reading, query: Bound, hasTrend = false) {
  const [totals, timeline] = await Promise.all([
    reading.totals(query, query.limit ?? mostFigures),
    hasTrend && !query.sql ? reading.overTime({ ...query, limit: mostLines }) : undefined,
  ]);
  return totals.map((total) => ({
    ...total,
    query,
    trend: withoutFalseDrops(timeline?.series.find(({ name }) => name === total.name)?.values ?? [], query),
  }));
}

/** The range cuts the buckets at its ends short, so a lower count in them means nothing. */
function withoutFalseDrops(values: (number | null)[], { signal }: Bound) {
  const isLower = (end: number, next: number) => signal && (values.at(end) ?? 0) < (values.at(next) ?? 0);
  return values.slice(isLower(0, 1) ? 1 : 0, isLower(-1, -2) ? -1 : undefined);
}
