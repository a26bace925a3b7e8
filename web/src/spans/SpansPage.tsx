import { useNavigate } from "@tanstack/react-router";
import { Waypoints } from "lucide-react";
import { useMemo } from "react";
import { useProject } from "../api/session";
import { DetailPanel } from "../explore/DetailPanel";
import { Differences } from "../explore/Differences";
import { EventFields, EventJson } from "../explore/EventFields";
import { EventList } from "../explore/EventList";
import type { Presentation } from "../explore/EventTable";
import { ExplorerLayout } from "../explore/ExplorerLayout";
import { ExplorerContext, type Item, useExplorer, useExplorerInAddress } from "../explore/explorer";
import { GroupChart } from "../explore/GroupChart";
import { Histogram } from "../explore/Histogram";
import { ListTools } from "../explore/ListTools";
import { NoEvents } from "../explore/NoEvents";
import { useListing } from "../explore/useListing";
import { longText } from "../logs/Message";
import { elapsedText, exactTimeText, zonePreference } from "../time/format";
import { useKeys, useTitle } from "../ui/hooks";
import { CompareSlow } from "./CompareSlow";
import { Duration, longestOf } from "./Duration";
import { Narrowing } from "./Narrowing";
import { type SpanRow, spans } from "./signal";
import { Status, statusColour, statuses } from "./status";
import { TraceLink, useTraceTarget } from "./TraceLink";

const longestName = 300;

export function SpansPage() {
  return (
    <ExplorerContext value={useExplorerInAddress(spans)}>
      <Spans />
    </ExplorerContext>
  );
}

function Spans() {
  const { q } = useExplorer();
  useTitle(q, "Traces", useProject().name);
  const listing = useListing<SpanRow>();
  const { items = [], selected } = listing;
  const longest = useMemo(() => longestOf(items.map(({ row }) => row)), [items]);
  const presentation = useMemo(() => presentSpans(longest), [longest]);
  const [navigate, target] = [useNavigate(), useTraceTarget()];
  useKeys({ t: selected && (() => navigate(target(selected.row))) });

  const views = {
    list: {
      title: "Spans",
      tools: <ListTools />,
      content: <EventList listing={listing} presentation={presentation} empty={<NoEvents />} />,
    },
    chart: { title: "Chart", content: <GroupChart /> },
    differences: {
      title: "Differences",
      content: (
        <Differences>
          <CompareSlow />
        </Differences>
      ),
    },
  };
  const tabs = {
    fields: { title: "Fields", content: (item: Item<SpanRow>) => <Fields {...item} /> },
    json: { title: "JSON", content: ({ row }: Item) => <EventJson row={row} /> },
  };
  return (
    <ExplorerLayout
      placeholder="Search, as in: service:checkout status:error duration_ms:>=500"
      listing={listing}
      notice={
        <div className="narrowing">
          <Narrowing />
        </div>
      }
      histogram={<Histogram field="status" order={statuses} colourOf={statusColour} ready={listing.isSettled} />}
      views={views}
      detail={<DetailPanel listing={listing} tabs={tabs} heading={(item) => <Heading {...item} />} />}
    />
  );
}

const widths = new Map([["duration_ms", 24]]);

function presentSpans(longest: number): Presentation<SpanRow> {
  return {
    widths,
    stripe: (row) => (row.status === "error" ? statusColour("error") : "transparent"),
    cell(row, field) {
      if (field === "status") return <Status status={row.status} />;
      if (field === "duration_ms") return <Duration row={row} longest={longest} />;
      if (field !== "name") return undefined;
      const aside = row.status_message || (row.operation !== row.name && row.operation);
      return (
        <>
          <TraceLink row={row} className="span-name" title="Open its trace">
            {row.name.slice(0, longestName) || "no name"}
          </TraceLink>
          {aside && <span className="muted"> {aside.slice(0, longestName).replace(/\s+/g, " ")}</span>}
        </>
      );
    },
  };
}

function Heading({ row }: Item<SpanRow>) {
  return (
    <>
      <b className="mono">{elapsedText(row.duration_ms)}</b>
      <time className="mono" dateTime={row.time}>
        {exactTimeText(row.time, zonePreference.use())}
      </time>
    </>
  );
}

function Fields({ row }: Item<SpanRow>) {
  const openTrace = (
    <TraceLink row={row} className="button primary" title="Open the trace (t)">
      <Waypoints /> Open the trace
    </TraceLink>
  );
  return (
    <div className="scroll">
      <div className="detail-body">
        <EventFields row={row} block={longText} actions={openTrace} />
      </div>
    </div>
  );
}
