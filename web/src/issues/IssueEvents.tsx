import { useSearch } from "@tanstack/react-router";
import { useMemo } from "react";
import { CreateAlertOnSearch } from "../alerts/CreateAlert";
import { paletteColour } from "../charts/series";
import { Differences } from "../explore/Differences";
import { ExplorerContext, type Signal, useExplorer, useExplorerAt } from "../explore/explorer";
import { GroupChart } from "../explore/GroupChart";
import { Histogram } from "../explore/Histogram";
import { ListTools } from "../explore/ListTools";
import { SubjectBar, UnreadableRange } from "../explore/SubjectBar";
import { suggesterOf } from "../explore/suggestions";
import { useListing } from "../explore/useListing";
import { allOf } from "../search/edit";
import { Tabs } from "../ui/Segments";
import { ErrorList, ErrorPanel } from "./ErrorList";
import { type IssueDetails, sinceFirstSeen } from "./issue";
import { type ErrorRow, errors } from "./signal";

const ofIssue: Signal = { ...errors, noun: "event", defaultColumns: ["environment", "release", "user", "title"] };
const asTheyCome: string[] = [];

/** An explorer that is confined to the errors of one issue. */
export function IssueEvents({ issue }: { issue: IssueDetails }) {
  const [address, since] = [useSearch({ strict: false }), sinceFirstSeen(issue)];
  const whole = useExplorerAt(
    useMemo(() => ({ from: since, ...address }), [since, address]),
    ofIssue,
  );
  const select = (search: string) => whole.select(allOf(issue.q, search));
  return (
    <ExplorerContext value={{ ...whole, select, selection: select(whole.q), wholeSearch: allOf(issue.q, whole.q) }}>
      <Events />
    </ExplorerContext>
  );
}

function Events() {
  const explorer = useExplorer();
  const { state, update, select } = explorer;
  const listing = useListing<ErrorRow>();
  const view = state.view ?? "list";
  return (
    <>
      <SubjectBar
        subject={explorer}
        label="Search its events"
        placeholder="Search its events, as in: release:1.4* browser.name:Firefox"
        suggesterFor={() => suggesterOf({ signal: errors, select })}
        clears={{ search: { row: undefined }, time: { focus_from: undefined, focus_to: undefined } }}
      />
      <div className="explorer-body">
        <div className="explorer-main">
          {explorer.isRangeUnreadable && <UnreadableRange />}
          <Histogram
            field="release"
            order={asTheyCome}
            colourOf={(_, index) => paletteColour(index)}
            ready={listing.isSettled}
          />
          <Tabs
            label="Views"
            value={view}
            options={{ list: "List", chart: "Chart", differences: "Differences" }}
            tools={
              <>
                {view === "list" && <ListTools />}
                <CreateAlertOnSearch />
              </>
            }
            onChange={(view) => update({ view: view === "list" ? undefined : view, row: undefined })}
          >
            {view === "chart" ? (
              <GroupChart />
            ) : view === "differences" ? (
              <Differences />
            ) : (
              <ErrorList listing={listing} />
            )}
          </Tabs>
        </div>
        <ErrorPanel listing={listing} />
      </div>
    </>
  );
}
