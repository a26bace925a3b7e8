import { ArrowUp } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { Button } from "../ui/Button";
import { ErrorNote, Loaded, Note } from "../ui/States";
import { counted, countText, sentence } from "../ui/text";
import { EventTable, type Presentation } from "./EventTable";
import { type EventRow, useExplorer } from "./explorer";
import type { Listing } from "./useListing";
import { mostLiveItems } from "./useLiveItems";

/** The explorer's events, stored or live, with the states around them. */
export function EventList<Row extends EventRow>({
  listing,
  presentation,
  empty,
}: {
  listing: Listing<Row>;
  presentation: Presentation<Row>;
  empty: ReactNode;
}) {
  const { signal, state } = useExplorer();
  const { pages, items, tail, selected, select } = listing;
  const scroller = useRef<HTMLDivElement>(null);
  const table = { scroller, presentation, selected: selected?.id, onSelect: select };

  const firstPage = pages.data?.pages[0];
  // Before the table brings an open event into sight.
  useLayoutEffect(() => {
    if (firstPage) scroller.current?.scrollTo({ top: 0 });
  }, [firstPage]);

  if (state.live && !(pages.error && tail.status !== "live")) {
    const resume = () => {
      select(undefined);
      listing.onHandled(false);
      scroller.current?.scrollTo({ top: 0 });
    };
    return (
      <>
        {tail.status === "interrupted" && <Note>The connection was lost. Trying again…</Note>}
        {tail.gap && (
          <Note>
            Earlier {signal.noun}s may be missing here. {sentence(tail.gap.message)}
          </Note>
        )}
        {tail.fellBehind && (
          <Note>
            Some {signal.noun}s came too fast to be shown here, or to a node that could not be reached. They are stored
            all the same.
          </Note>
        )}
        <EventTable
          {...table}
          items={items ?? []}
          onHandled={listing.onHandled}
          footer={
            items?.length
              ? `A live tail keeps the newest ${countText(mostLiveItems)}. Stop it to page through the rest.`
              : `Waiting for ${signal.noun}s…`
          }
        />
        {listing.heldBack > 0 && (
          <Button icon={ArrowUp} look="primary" className="held-back" onClick={resume}>
            {counted(listing.heldBack, `new ${signal.noun}`)}
          </Button>
        )}
      </>
    );
  }

  const canPage = pages.hasNextPage && !pages.isFetching && !pages.isError && !pages.isPlaceholderData;
  const footer = (count: number) => {
    if (pages.error) return <ErrorNote error={pages.error} onRetry={pages.fetchNextPage} />;
    return pages.hasNextPage ? "Loading more…" : `That is all: ${counted(count, signal.noun)}.`;
  };
  return (
    <Loaded query={{ ...pages, data: items, error: pages.isFetchNextPageError ? null : pages.error }} lines={12}>
      {(items) =>
        items.length === 0 ? (
          empty
        ) : (
          <EventTable
            {...table}
            items={items}
            onNearEnd={canPage ? listing.loadMore : undefined}
            footer={footer(items.length)}
          />
        )
      }
    </Loaded>
  );
}
