import { useMutation } from "@tanstack/react-query";
import { Inbox } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import { EventRow } from "./EventRow";
import { Awaited, Card, Empty } from "./parts";
import type { CustomerEvent, Source } from "./source";
import { useFeed } from "./useFeed";
import { whenText } from "./words";

const debugHours = 24;
const catchUpMs = 3000;

interface Props {
  source: Source;
  debugUntil: string | null;
  rereadSession: () => Promise<unknown>;
  eventActions?: (event: CustomerEvent) => ReactNode;
}

export function Feed({ source, debugUntil, rereadSession, eventActions }: Props) {
  const { events, pages, live, behind, startAgain } = useFeed(source, debugUntil !== null, rereadSession);
  const list = useRef<HTMLUListElement>(null);
  const catchUp = useEffectEvent(() => {
    const isReading = list.current?.querySelector("details[open]") || pages.data?.pages[1];
    if (!isReading) startAgain();
  });
  useEffect(() => {
    if (!behind) return;
    const timer = setInterval(() => catchUp(), catchUpMs);
    return () => clearInterval(timer);
  }, [behind]);

  const tools = (
    <>
      {live && <span className="ca-live">Live</span>}
      <DebugSwitch source={source} until={debugUntil} onChange={rereadSession} />
    </>
  );
  return (
    <Card title="Recent activity" tools={tools}>
      <p className="ca-aside">
        {debugUntil
          ? `Debug mode is on: every event is listed until ${whenText(debugUntil)}.`
          : "Failures, warnings and milestones of the last 30 days."}
      </p>
      {behind && (
        <button type="button" className="ca-button" onClick={startAgain}>
          Show newer events
        </button>
      )}
      {!pages.data && <Awaited query={pages} />}
      {pages.data && events.length === 0 && (
        <Empty icon={Inbox} title="Nothing to report">
          {debugUntil
            ? "Events will appear here as they happen."
            : "If something goes wrong, you will see it here, with what to do about it."}
        </Empty>
      )}
      {pages.data && events.length > 0 && (
        <ul className="ca-events" ref={list}>
          {events.map((event, at) => (
            <EventRow
              key={event.id}
              event={event}
              repeatsCause={event.failure_category === events[at - 1]?.failure_category}
              actions={eventActions?.(event)}
            />
          ))}
        </ul>
      )}
      {pages.hasNextPage && (
        <button
          type="button"
          className="ca-button"
          aria-busy={pages.isFetchingNextPage}
          onClick={() => pages.fetchNextPage()}
        >
          {pages.isFetchNextPageError ? "Older events could not be loaded. Try again" : "Show older"}
        </button>
      )}
    </Card>
  );
}

function DebugSwitch({ source, until, onChange }: { source: Source; until: string | null; onChange: () => unknown }) {
  const change = useMutation({
    networkMode: "always",
    mutationFn: async (on: boolean) => source.setDebug?.(on ? debugHours : 0),
    onSuccess: () => onChange(),
  });
  const on = change.isPending ? change.variables : until !== null;
  return (
    <>
      <button
        type="button"
        role="switch"
        className="ca-switch"
        aria-checked={on}
        disabled={!source.setDebug}
        onClick={() => change.isPending || change.mutate(!on)}
      >
        Show successes too
      </button>
      {change.isError && (
        <p className="ca-aside ca-bad" role="alert">
          That could not be changed. Please try again.
        </p>
      )}
    </>
  );
}
