import { MessageBlock } from "../../logs/Message";
import { counted } from "../../ui/text";
import { Breadcrumbs } from "./Breadcrumbs";
import { EventTags, Highlights } from "./EventTags";
import { Exceptions } from "./Exceptions";
import type { ErrorEvent } from "./event";
import { Fold } from "./Fold";
import { Grouping } from "./Grouping";
import { isEmpty, NamedValues, Pairs, Text } from "./Pairs";
import { Part } from "./Part";
import "./event.css";

/** All that one event says. */
export function EventView({ event, isMerged }: { event: ErrorEvent; isMerged: boolean }) {
  return (
    <div className="event">
      <Highlights event={event} />
      {event.message && (
        <Part title="Message">
          <MessageBlock text={event.message} />
        </Part>
      )}
      <Exceptions event={event} />
      <Breadcrumbs event={event} />
      <Request request={event.request} />
      <EventTags event={event} />
      <Contexts event={event} />
      <Packages modules={event.modules} />
      <Grouping grouping={event.grouping} isMerged={isMerged} />
    </div>
  );
}

function Request({ request }: Pick<ErrorEvent, "request">) {
  if (!request || Object.values(request).every(isEmpty)) return null;
  return (
    <Part title="Request">
      <p className="mono request-line">
        <b>{request.method}</b> <Text>{request.url}</Text>
      </p>
      <NamedValues title="Query" of={request.query} />
      <Pairs title="Body" of={request.data} />
      <NamedValues title="Headers" of={request.headers} />
      <NamedValues title="Cookies" of={request.cookies} />
      <Pairs title="Server" of={request.env} />
    </Part>
  );
}

function Packages({ modules }: Pick<ErrorEvent, "modules">) {
  if (isEmpty(modules)) return null;
  return (
    <Part title="Packages">
      <Fold className="packages" summary={`The versions of ${counted(Object.keys(modules).length, "package")}`}>
        <Pairs of={modules} />
      </Fold>
    </Part>
  );
}

function Contexts({ event: { user, contexts, extra, sdk } }: { event: ErrorEvent }) {
  const cards = [["user", user], ...Object.entries(contexts), ["sdk", sdk]] as [string, unknown][];
  const filled = cards.map(([title, of], place) => ({ title, of, place })).filter(({ of }) => !isEmpty(of));
  return (
    <>
      {filled.length > 0 && (
        <Part title="Contexts">
          <div className="contexts">
            {filled.map(({ place, ...card }) => (
              <Pairs key={place} {...card} />
            ))}
          </div>
        </Part>
      )}
      {!isEmpty(extra) && (
        <Part title="Extra data">
          <Pairs of={extra} />
        </Part>
      )}
    </>
  );
}
