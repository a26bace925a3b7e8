import { useInfiniteQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState } from "react";
import { isNotable, merge } from "./merge";
import { readFeed, reread } from "./reads";
import type { CustomerEvent, Source, Watcher } from "./source";

// Past this many arrivals the list starts again from its first page, so that a flood cannot fill the tab.
const mostArrivals = 100;
// A flood of events costs one round of reads in this long.
const settleMs = 3000;

const figures = ["insights", "metrics", "notifications"] as const;

/** Runs work at once, and at most once more for all the calls during it and the pause after it. */
function throttled(work: () => Promise<unknown>, ended: AbortSignal) {
  let due = false;
  let running = false;
  return async () => {
    due = true;
    if (running) return;
    running = true;
    while (due && !ended.aborted) {
      due = false;
      await work();
      await new Promise((resolve) => setTimeout(resolve, settleMs));
    }
    running = false;
  };
}

/** The customer's events, as they are stored and as they arrive. Arrivals also bring the page's figures up to date. */
export function useFeed(source: Source, debug: boolean, rereadSession: () => unknown) {
  const client = useQueryClient();
  const [live, setLive] = useState(false);
  const [arrived, setArrived] = useState<CustomerEvent[]>([]);
  const options = readFeed(source, live);
  const pages = useInfiniteQuery(options);
  const stored = pages.data?.pages.flatMap(({ rows }) => rows) ?? [];
  const events = merge(stored, arrived, pages.hasNextPage).filter((event) => debug || isNotable(event));

  /** What is on the screen stays there until the newest page replaces it. */
  function startAgain() {
    client.setQueryData(options.queryKey, (data) => data && { pages: [{ rows: events }], pageParams: [""] });
    setArrived([]);
    reread(client, source, "activity");
  }
  const [listedAll, setListedAll] = useState(debug);
  const onModeChange = useEffectEvent(startAgain);
  useEffect(() => {
    if (listedAll === debug) return;
    setListedAll(debug);
    onModeChange();
  }, [listedAll, debug]);

  const watch = useEffectEvent((ended: AbortSignal) => {
    const refresh = throttled(() => reread(client, source, ...figures), ended);
    const watcher: Watcher = {
      opened({ missedSome, afterFailure }) {
        setLive(true);
        if (missedSome) reread(client, source, "activity");
        if (!afterFailure) return;
        rereadSession();
        refresh();
      },
      arrived(event) {
        setArrived((before) => (before.length < mostArrivals ? [...before, event] : before));
        refresh();
      },
      interrupted() {
        setLive(false);
        rereadSession(); // which tells a lost connection, or another customer's token, from a passing fault
      },
    };
    source.watch?.(watcher, ended);
  });
  useEffect(() => {
    const ended = new AbortController();
    watch(ended.signal);
    return () => ended.abort();
  }, []);

  return { events, pages, live, behind: arrived.length === mostArrivals, startAgain };
}
