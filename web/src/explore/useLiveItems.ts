import { useEffect, useMemo, useState } from "react";
import { api, urlOf } from "../api/client";
import { parseExactly } from "../api/json";
import { type EventRow, type Item, pathOf, type Signal, useExplorer } from "./explorer";
import { signatureOf } from "./fields";
import { itemsOf } from "./useStoredItems";

export const mostLiveItems = 5000;
const paintEveryMs = 200;
const reconnectAfterMs = 3000;
// What was acknowledged just before the stream opened is not in it, and takes about a second to be searchable.
const searchableAfterMs = 2000;

/** An event from the stream has no id of the server's yet. */
export const isLiveId = (id: string) => id.startsWith("~");

interface Tail {
  /** What it is the tail of. */
  question?: string;
  status: "connecting" | "live" | "interrupted";
  /** Newest first. */
  arrived: Item[];
  /** The stored events from before the stream opened. */
  earlier?: Item[];
  count: number;
  fellBehind: boolean;
  /** Why the stored events could not be read. */
  gap?: Error;
}

const opening: Tail = { status: "connecting", arrived: [], count: 0, fellBehind: false };

// From the clock, so that an id in an old address names no other event.
let lastLiveId = Date.now() * 1000;

/** The explorer's events as they arrive, above the newest of those that were stored before. */
export function useLiveItems(stored: Item[] | undefined) {
  const { signal, selection, state } = useExplorer();
  const { project, q, from } = selection;
  const question = state.live && JSON.stringify(selection);
  const [tail, setTail] = useState(opening);
  if (tail.question !== question) setTail({ ...opening, question });

  useEffect(() => {
    if (!question) return;
    const ended = new AbortController();
    const change = (change: Partial<Tail>) => setTail((tail) => ({ ...tail, ...change }));
    let waiting: Item[] = [];
    let stream: EventSource;
    let timer: number;

    const readEarlier = () =>
      api.get(pathOf(signal, ""), { project, q, from, limit: 200 }, ended.signal).then(
        (page) => change({ earlier: itemsOf<EventRow>(page), gap: undefined }),
        (gap) => {
          if (ended.signal.aborted || stream.readyState !== EventSource.OPEN) return;
          change({ gap });
          timer = setTimeout(readEarlier, reconnectAfterMs);
        },
      );
    const connect = () => {
      stream = new EventSource(urlOf(pathOf(signal, "/tail"), { project, q }));
      stream.addEventListener("row", ({ data }) => waiting.push({ id: `~${++lastLiveId}`, row: parseExactly(data) }));
      stream.addEventListener("skipped", () => change({ fellBehind: true }));
      stream.onopen = () => {
        // After a break, what was shown stays until the stored events replace it and fill the gap.
        setTail((tail) => ({
          ...tail,
          status: "live",
          arrived: [],
          earlier: tail.earlier && withEarlier(signal, tail.arrived, tail.earlier),
        }));
        timer = setTimeout(readEarlier, searchableAfterMs);
      };
      stream.onerror = () => {
        stream.close();
        clearTimeout(timer);
        change({ status: "interrupted" });
        timer = setTimeout(connect, reconnectAfterMs);
      };
    };
    const painting = setInterval(() => {
      const fresh = waiting.reverse();
      waiting = [];
      if (fresh.length === 0) return;
      setTail((tail) => ({
        ...tail,
        arrived: fresh.concat(tail.arrived).slice(0, mostLiveItems),
        count: tail.count + fresh.length,
      }));
    }, paintEveryMs);
    connect();

    return () => {
      ended.abort();
      stream.close();
      clearTimeout(timer);
      clearInterval(painting);
    };
  }, [question, signal, project, q, from]);

  const items = useMemo(
    () => withEarlier(signal, tail.arrived, tail.earlier ?? stored ?? []),
    [signal, tail.arrived, tail.earlier, stored],
  );
  return { ...tail, items };
}

/** An event may be both in the stream and stored. Identical events are matched off one for one. */
function withEarlier(signal: Signal, arrived: Item[], earlier: Item[]): Item[] {
  if (arrived.length >= mostLiveItems) return arrived;
  const times = new Set(earlier.map(({ row }) => row.time));
  const candidates = arrived.filter(({ row }) => times.has(row.time));
  const twins = Map.groupBy(candidates, ({ row }) => signatureOf(signal, row));
  return arrived.concat(earlier.filter(({ row }) => !twins.get(signatureOf(signal, row))?.pop()));
}
