import { Braces, ChevronFirst, ChevronLast, ChevronLeft, ChevronRight, Copy } from "lucide-react";
import { urlOf } from "../../api/client";
import { useProject } from "../../api/session";
import { exactTimeText, timeText, zonePreference } from "../../time/format";
import { Moment } from "../../time/Moment";
import { second } from "../../time/range";
import { Button, IconButton } from "../../ui/Button";
import { copy } from "../../ui/Copy";
import { useKeys } from "../../ui/hooks";
import { useIssueAddress } from "../issue";
import type { ErrorEvent } from "./event";
import { Related } from "./Related";

/** Which event this is, and the ways to the others. */
export function EventBar({ event }: { event: ErrorEvent }) {
  const { event_id, time, older, newer } = event;
  const [[, update], zone, project] = [useIssueAddress(), zonePreference.use(), useProject().id];
  const show = (event?: string) => () => update({ event }, true);
  useKeys({ j: older ? show(older) : undefined, k: newer ? show(newer) : undefined });
  return (
    <div className="row wrap event-bar">
      <span className="row stepper">
        <IconButton icon={ChevronFirst} label="Oldest event" disabled={!older} onClick={show("oldest")} />
        <IconButton icon={ChevronLeft} label="Older event (j)" disabled={!older} onClick={show(older)} />
        <IconButton icon={ChevronRight} label="Newer event (k)" disabled={!newer} onClick={show(newer)} />
        <IconButton icon={ChevronLast} label="Latest event" disabled={!newer} onClick={show()} />
      </span>
      <b title={exactTimeText(time, zone)}>{timeText(Date.parse(time), zone, second)}</b>
      <span className="muted not-on-phone">
        <Moment time={time} />
      </span>
      <span className="row wrap push">
        <Button icon={Copy} look="quiet" title="Copy the event's id" onClick={() => copy(event_id, "Event id copied")}>
          <span className="mono muted not-on-phone">{event_id.slice(0, 8)}</span>
        </Button>
        <a
          className="button quiet square"
          href={urlOf("/projects/{project}/errors/{event_id}", { project, event_id })}
          target="_blank"
          rel="noreferrer"
          aria-label="The event as JSON"
          title="The event as JSON"
        >
          <Braces />
        </a>
        <Related event={event} />
      </span>
    </div>
  );
}
