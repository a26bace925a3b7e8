import { ListFilter } from "lucide-react";
import { type ReactNode, useState } from "react";
import { CreateAlertOnSearch } from "../alerts/CreateAlert";
import { IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { useMedia, usePhone } from "../ui/hooks";
import { preference } from "../ui/preference";
import { Tabs } from "../ui/Segments";
import { capitalised, pluralOf } from "../ui/text";
import { useExplorer } from "./explorer";
import { Facets } from "./Facets";
import { QueryBar } from "./QueryBar";
import { UnreadableRange } from "./SubjectBar";
import type { Listing } from "./useListing";
import "./explorer.css";
import "./events.css";
import "./views.css";

const facetsPreference = preference<"shown" | "hidden">("facets", "shown");

export interface View {
  title: string;
  content: ReactNode;
  tools?: ReactNode;
}

interface Props {
  placeholder: string;
  listing: Listing;
  notice?: ReactNode;
  histogram: ReactNode;
  /** The list is the one that shows unless the address names another. */
  views: { list: View } & Record<string, View>;
  detail: ReactNode;
}

export function ExplorerLayout({ placeholder, listing, notice, histogram, views, detail }: Props) {
  const { signal, state, update, isRangeUnreadable } = useExplorer();
  const name = state.view ?? "list";
  const view = views[name] ?? views.list;
  const titles = Object.fromEntries(Object.entries(views).map(([name, { title }]) => [name, title]));

  const isPhone = usePhone(); // which has no room for more beside the list's tools
  const hasRoom = useMedia(`(min-width: ${listing.selected ? 1560 : 1000}px)`);
  const isDocked = facetsPreference.use() === "shown" && hasRoom;
  const [isFloating, setFloating] = useState(false);
  const toggleFacets = () => (hasRoom ? facetsPreference.set(isDocked ? "hidden" : "shown") : setFloating(true));

  const facets = <Facets ready={listing.isSettled} />;

  const tools = (
    <>
      {view.tools}
      {!(isPhone && view.tools) && <CreateAlertOnSearch />}
      <IconButton icon={ListFilter} label="Fields" aria-expanded={isDocked || isFloating} onClick={toggleFacets} />
    </>
  );
  return (
    <main className="explorer">
      <h1 className="unseen">{capitalised(pluralOf(signal.name))}</h1>
      <QueryBar placeholder={placeholder} />
      <div className="explorer-body">
        {isDocked && (
          <section className="explorer-facets" aria-label="Fields">
            {facets}
          </section>
        )}
        {isFloating && (
          <Dialog title="Fields" onClose={() => setFloating(false)}>
            {facets}
          </Dialog>
        )}
        <div className="explorer-main">
          {isRangeUnreadable && <UnreadableRange />}
          {notice}
          {histogram}
          <Tabs
            label="Views"
            value={name}
            options={titles}
            tools={tools}
            onChange={(view) =>
              update(view === "list" ? { view: undefined } : { view, row: undefined, live: undefined })
            }
          >
            {view.content}
          </Tabs>
        </div>
        {detail}
      </div>
    </main>
  );
}
