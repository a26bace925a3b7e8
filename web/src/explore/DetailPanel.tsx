import type { ReactNode } from "react";
import { writeQuery } from "../shell/address";
import { rangeText } from "../time/range";
import { Tabs } from "../ui/Segments";
import { ErrorNote } from "../ui/States";
import { capitalised } from "../ui/text";
import { type EventRow, type Item, useExplorer } from "./explorer";
import { SidePanel } from "./SidePanel";
import type { Listing } from "./useListing";
import { isLiveId } from "./useLiveItems";

export interface PanelTab<Row extends EventRow> {
  title: string;
  content: (item: Item<Row>) => ReactNode;
}

interface Props<Row extends EventRow> {
  listing: Listing<Row>;
  heading: (item: Item<Row>) => ReactNode;
  tabs: Record<string, PanelTab<Row>>;
}

/** The open event, beside the list. */
export function DetailPanel<Row extends EventRow>({ listing, heading, tabs }: Props<Row>) {
  const { signal, state, update, range } = useExplorer();
  const { selected: item, selectionError, next, previous } = listing;
  if (!item && !selectionError) return null;
  const tab = state.panel && Object.hasOwn(tabs, state.panel) ? state.panel : (Object.keys(tabs)[0] ?? "");
  const titles = Object.fromEntries(Object.entries(tabs).map(([name, { title }]) => [name, title]));

  const close = () => {
    document.querySelector(".events")?.parentElement?.focus();
    listing.select(undefined);
  };

  // The range is fixed, so that the link shows the same tomorrow.
  const link = location.origin + location.pathname + writeQuery({ ...state, ...rangeText(range), live: undefined });
  return (
    <SidePanel
      label={`${capitalised(signal.noun)} details`}
      heading={item && heading(item)}
      link={item && !isLiveId(item.id) ? link : undefined}
      {...{ previous, next }}
      onClose={close}
    >
      {selectionError && <ErrorNote error={selectionError} />}
      {item && (
        <Tabs label="Details" value={tab} options={titles} onChange={(panel) => update({ panel }, true)}>
          {tabs[tab]?.content(item)}
        </Tabs>
      )}
    </SidePanel>
  );
}
