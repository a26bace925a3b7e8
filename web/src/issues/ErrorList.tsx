import { Bug } from "lucide-react";
import { DetailPanel } from "../explore/DetailPanel";
import { EventFields, EventJson } from "../explore/EventFields";
import { EventList } from "../explore/EventList";
import type { Presentation } from "../explore/EventTable";
import type { Item } from "../explore/explorer";
import { NoEvents } from "../explore/NoEvents";
import type { Listing } from "../explore/useListing";
import { Level, levelColour } from "../logs/levels";
import { exactTimeText, zonePreference } from "../time/format";
import { EventLink } from "./EventLink";
import type { ErrorRow } from "./signal";

const presentation: Presentation<ErrorRow> = {
  stripe: (row) => levelColour(row.level),
  cell(row, field) {
    if (field === "level") return <Level level={row.level} />;
    if (field !== "title") return undefined;
    return (
      <>
        <EventLink id={row.event_id} className="error-title" title="Open it in its issue">
          {row.title}
        </EventLink>
        <span className="muted"> {row.culprit}</span>
      </>
    );
  },
};

export function ErrorList({ listing }: { listing: Listing<ErrorRow> }) {
  return <EventList listing={listing} presentation={presentation} empty={<NoEvents />} />;
}

const tabs = {
  fields: { title: "Fields", content: (item: Item<ErrorRow>) => <Fields {...item} /> },
  json: { title: "JSON", content: ({ row }: Item) => <EventJson row={row} /> },
};

/** The searchable fields of the error that is open in a list. */
export function ErrorPanel({ listing }: { listing: Listing<ErrorRow> }) {
  const zone = zonePreference.use();
  const heading = ({ row }: Item<ErrorRow>) => (
    <time className="mono" dateTime={row.time}>
      {exactTimeText(row.time, zone)}
    </time>
  );
  return <DetailPanel listing={listing} tabs={tabs} heading={heading} />;
}

function Fields({ row }: Item<ErrorRow>) {
  const open = (
    <EventLink id={row.event_id} className="button primary">
      <Bug /> Open the event
    </EventLink>
  );
  return (
    <div className="scroll">
      <div className="detail-body">
        <EventFields row={row} actions={open} />
      </div>
    </div>
  );
}
