import { Link, useSearch } from "@tanstack/react-router";
import { useMemo } from "react";
import { useProject } from "../api/session";
import { DetailPanel } from "../explore/DetailPanel";
import { Differences } from "../explore/Differences";
import { EventFields, EventJson } from "../explore/EventFields";
import { EventList } from "../explore/EventList";
import type { Presentation } from "../explore/EventTable";
import { ExplorerLayout } from "../explore/ExplorerLayout";
import { ExplorerContext, type Item, useExplorer, useExplorerAt } from "../explore/explorer";
import { GroupChart } from "../explore/GroupChart";
import { Histogram } from "../explore/Histogram";
import { ListTools } from "../explore/ListTools";
import { NoEvents } from "../explore/NoEvents";
import { useListing } from "../explore/useListing";
import { Level, levelColour, levels } from "../logs/levels";
import { MessageLine } from "../logs/Message";
import { latencyText } from "../services/figures";
import { useTitle } from "../ui/hooks";
import { ActivityNav } from "./ActivityNav";
import { Behind, EventHeading } from "./Behind";
import { useTargets } from "./links";
import { type ActivityRow, activity, defaultFrom } from "./signal";

/** The events of all customers, successes too. */
export function EventsPage() {
  const address = useSearch({ strict: false });
  const withDefaults = useMemo(() => ({ from: defaultFrom, ...address }), [address]);
  return (
    <ExplorerContext value={useExplorerAt(withDefaults, activity)}>
      <ActivityNav />
      <Events />
    </ExplorerContext>
  );
}

function Events() {
  useTitle(useExplorer().q, "Activity", useProject().name);
  const listing = useListing<ActivityRow>();
  const list = <EventList listing={listing} presentation={presentation} empty={<NoEvents />} />;
  return (
    <ExplorerLayout
      placeholder="Search, as in: customer:acme outcome:failed latency_ms:>500"
      listing={listing}
      histogram={<Histogram field="level" order={levels} colourOf={levelColour} ready={listing.isSettled} />}
      views={{
        list: { title: "Events", tools: <ListTools />, content: list },
        chart: { title: "Chart", content: <GroupChart /> },
        differences: { title: "Differences", content: <Differences /> },
      }}
      detail={<DetailPanel listing={listing} tabs={tabs} heading={({ row }) => <EventHeading row={row} />} />}
    />
  );
}

const presentation: Presentation<ActivityRow> = {
  figures: new Set(["latency_ms"]),
  stripe: (row) => levelColour(row.level),
  cell(row, field) {
    if (field === "level") return <Level level={row.level} />;
    if (field === "latency_ms") return latencyText(row.latency_ms);
    if (field !== "message") return undefined;
    return (
      <>
        {row.failure_category && <span className="muted">{row.failure_category} </span>}
        <MessageLine text={row.message} />
      </>
    );
  },
};

const tabs = {
  behind: {
    title: "Behind it",
    content: ({ row }: Item<ActivityRow>) => <Behind row={row} action={<CustomerLink row={row} />} />,
  },
  fields: { title: "Fields", content: ({ row }: Item<ActivityRow>) => <Fields row={row} /> },
  json: { title: "JSON", content: ({ row }: Item) => <EventJson row={row} /> },
};

function CustomerLink({ row }: { row: ActivityRow }) {
  return (
    <p>
      <span className="muted">Customer </span>
      <Link {...useTargets().customer(row)}>{row.customer}</Link>
    </p>
  );
}

function Fields({ row }: { row: ActivityRow }) {
  const stages = Object.entries(row.stages).map(([name, ms]) => `${name} ${latencyText(Number(ms))}`);
  return (
    <div className="scroll">
      <div className="detail-body">
        <EventFields row={row} />
        {stages.length > 0 && (
          <section aria-label="Stages">
            <h3 className="detail-title">Stages</h3>
            <p className="mono">{stages.join(" · ")}</p>
          </section>
        )}
      </div>
    </div>
  );
}
