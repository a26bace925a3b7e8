import { useNavigate } from "@tanstack/react-router";
import { Waypoints } from "lucide-react";
import { useMemo } from "react";
import { useProject } from "../api/session";
import { DetailPanel } from "../explore/DetailPanel";
import { Differences } from "../explore/Differences";
import { EventJson } from "../explore/EventFields";
import { EventList } from "../explore/EventList";
import type { Presentation } from "../explore/EventTable";
import { ExplorerLayout } from "../explore/ExplorerLayout";
import { ExplorerContext, type Item, useExplorer, useExplorerInAddress } from "../explore/explorer";
import { GroupChart } from "../explore/GroupChart";
import { Histogram } from "../explore/Histogram";
import { ListTools } from "../explore/ListTools";
import { NoEvents } from "../explore/NoEvents";
import { useListing } from "../explore/useListing";
import { RunawayNotice } from "../pipeline/Runaways";
import { wordsOf } from "../search/edit";
import { TraceLink, useTraceTarget } from "../spans/TraceLink";
import { exactTimeText, zonePreference } from "../time/format";
import { useKeys, useTitle } from "../ui/hooks";
import { Around } from "./Around";
import { LogFields } from "./LogFields";
import { Level, levelColour, levels } from "./levels";
import { MessageLine } from "./Message";
import { Patterns } from "./Patterns";
import { type LogRow, logs } from "./signal";
import { matcherOf } from "./spans";
import "./logs.css";

export function LogsPage() {
  return (
    <ExplorerContext value={useExplorerInAddress(logs)}>
      <Logs />
    </ExplorerContext>
  );
}

function Logs() {
  const { q } = useExplorer();
  useTitle(q, "Logs", useProject().name);
  const listing = useListing<LogRow>();
  const matcher = useMemo(() => matcherOf(wordsOf(q)), [q]);
  const presentation = useMemo(() => presentLogs(matcher), [matcher]);
  const [navigate, target, open] = [useNavigate(), useTraceTarget(), listing.selected?.row];
  useKeys({ t: open?.trace_id ? () => navigate(target(open)) : undefined });

  const views = {
    list: {
      title: "Lines",
      tools: <ListTools />,
      content: <EventList listing={listing} presentation={presentation} empty={<NoEvents />} />,
    },
    patterns: { title: "Patterns", content: <Patterns /> },
    chart: { title: "Chart", content: <GroupChart /> },
    differences: { title: "Differences", content: <Differences /> },
  };
  const tabs = {
    fields: { title: "Fields", content: ({ row }: Item<LogRow>) => <LogFields row={row} matcher={matcher} /> },
    around: { title: "Lines around", content: (item: Item<LogRow>) => <Around item={item} /> },
    json: { title: "JSON", content: ({ row }: Item) => <EventJson row={row} /> },
  };
  return (
    <ExplorerLayout
      placeholder="Search, as in: timeout service:checkout level:>=warn"
      listing={listing}
      notice={<RunawayNotice />}
      histogram={<Histogram field="level" order={levels} colourOf={levelColour} ready={listing.isSettled} />}
      views={views}
      detail={<DetailPanel listing={listing} tabs={tabs} heading={(item) => <Heading {...item} />} />}
    />
  );
}

function presentLogs(matcher?: RegExp): Presentation<LogRow> {
  return {
    stripe: (row) => (["fatal", "error", "warn"].includes(row.level) ? levelColour(row.level) : "transparent"),
    cell(row, field, wrap) {
      if (field === "level") return <Level level={row.level} />;
      if (field !== "message") return undefined;
      return (
        <>
          {row.message ? (
            <MessageLine text={row.message} matcher={matcher} most={wrap ? 4 : 1} />
          ) : (
            <span className="muted">{JSON.stringify(row.attributes).slice(0, 500)}</span>
          )}
          {row.trace_id && (
            <TraceLink row={row} className="to-trace" title="Open the trace">
              <Waypoints />
            </TraceLink>
          )}
        </>
      );
    },
  };
}

function Heading({ row }: Item<LogRow>) {
  return (
    <>
      <span className="mono">
        <Level level={row.level} />
      </span>
      <time className="mono" dateTime={row.time}>
        {exactTimeText(row.time, zonePreference.use())}
      </time>
    </>
  );
}
