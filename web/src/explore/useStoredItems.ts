import { useInfiniteQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { api } from "../api/client";
import { eventCaching } from "../api/queries";
import { type EventRow, type Item, pathOf, useExplorer } from "./explorer";

// A screenful comes first and quickly; after it, fewer and larger pages keep ahead of the scrolling.
const firstPage = 100;
const laterPages = 500;

export const itemsOf = <Row extends EventRow = EventRow>({
  rows,
  row_ids,
}: {
  rows: Row[];
  row_ids: string[];
}): Item<Row>[] => rows.map((row, index) => ({ row, id: row_ids[index] ?? "" }));

/** The explorer's events, a page at a time. */
export function useStoredItems(enabled: boolean) {
  const { signal, selection, state } = useExplorer();
  const params = { ...selection, sort: state.sort };
  const pages = useInfiniteQuery({
    queryKey: ["events", signal.name, params],
    async queryFn({ pageParam: cursor, signal: abort }) {
      const page = await api.get(
        pathOf(signal, ""),
        { ...params, cursor, limit: cursor ? laterPages : firstPage },
        abort,
      );
      return { items: itemsOf<EventRow>(page), next: page.next_cursor };
    },
    initialPageParam: "",
    getNextPageParam: (page) => page.next,
    enabled,
    ...eventCaching,
    gcTime: 5000, // a long scroll is a lot to keep
  });
  const items = useMemo(() => pages.data?.pages.flatMap((page) => page.items), [pages.data]);
  return { pages, items };
}
