import { useQuery } from "@tanstack/react-query";
import { useCallback, useMemo, useState } from "react";
import { readEvents } from "../api/queries";
import { useKeys } from "../ui/hooks";
import { type EventRow, type Item, pathOf, useExplorer } from "./explorer";
import { isLiveId, useLiveItems } from "./useLiveItems";
import { itemsOf, useStoredItems } from "./useStoredItems";

export type Listing<Row extends EventRow = EventRow> = ReturnType<typeof useListing<Row>>;

/** The events that the list shows, and the one that is open. j and k move among them. */
export function useListing<Row extends EventRow>() {
  const { signal, state, update, selection } = useExplorer();
  const isShown = !state.view;
  const { pages, items: stored } = useStoredItems(isShown);
  const tail = useLiveItems(pages.isPlaceholderData ? undefined : stored);

  const [isHandled, onHandled] = useState(false);
  const [held, hold] = useState<typeof tail>();
  const shown = held && held.question === tail.question ? held : tail;
  const items = state.live ? shown.items : stored;
  const index = useMemo(
    () => (state.row ? (items?.findIndex(({ id }) => id === state.row) ?? -1) : -1),
    [items, state.row],
  );
  // A live list keeps still while it is being read.
  const toHold = state.live && shown.items.length > 0 && (isHandled || index >= 0) ? shown : undefined;
  if (toHold !== held) hold(toHold);

  const isElsewhere = index < 0 && state.row !== undefined && !isLiveId(state.row) && !pages.isLoading;
  const linked = useQuery({
    ...readEvents(pathOf(signal, "/around"), { project: selection.project, row: state.row ?? "", before: 0, after: 0 }),
    enabled: isElsewhere,
    placeholderData: undefined,
  });
  const selected = items?.[index] ?? (linked.data && itemsOf<EventRow>(linked.data)[0]);

  const select = useCallback(
    (item?: Item) => update({ row: item?.id, ...(!item && { panel: undefined }) }, true),
    [update],
  );
  const neighbour = (by: number) => {
    const item = isShown ? items?.[index < 0 ? 0 : index + by] : undefined;
    return item && (() => select(item));
  };
  const [next, previous] = [neighbour(1), neighbour(-1)];
  useKeys({ j: next, k: previous, Escape: state.row ? () => select(undefined) : undefined });

  const { fetchNextPage } = pages;
  return {
    pages,
    // The signal's routes give the signal's rows.
    items: items as Item<Row>[] | undefined,
    tail,
    /** The first rows have come or failed. Counts wait for that, since they read far more and would delay them. */
    isSettled: !pages.isFetching || pages.isFetchingNextPage,
    heldBack: tail.count - shown.count,
    onHandled,
    loadMore: useCallback(() => void fetchNextPage({ cancelRefetch: false }), [fetchNextPage]),
    selected: selected as Item<Row> | undefined,
    /** Why the event in the address cannot be shown. */
    selectionError: isElsewhere ? linked.error : null,
    select,
    next,
    previous,
  };
}
