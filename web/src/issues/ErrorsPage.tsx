import { useProject } from "../api/session";
import { Differences } from "../explore/Differences";
import { ExplorerLayout } from "../explore/ExplorerLayout";
import { ExplorerContext, useExplorer, useExplorerInAddress } from "../explore/explorer";
import { GroupChart } from "../explore/GroupChart";
import { Histogram } from "../explore/Histogram";
import { ListTools } from "../explore/ListTools";
import { useListing } from "../explore/useListing";
import { levelColour, levels } from "../logs/levels";
import { useTitle } from "../ui/hooks";
import { ErrorList, ErrorPanel } from "./ErrorList";
import { type ErrorRow, errors } from "./signal";

/** The errors of all issues, one by one. */
export function ErrorsPage() {
  return (
    <ExplorerContext value={useExplorerInAddress(errors)}>
      <Errors />
    </ExplorerContext>
  );
}

function Errors() {
  useTitle(useExplorer().q, "Errors", useProject().name);
  const listing = useListing<ErrorRow>();
  return (
    <ExplorerLayout
      placeholder="Search, as in: timeout service:checkout release:1.4*"
      listing={listing}
      histogram={<Histogram field="level" order={levels} colourOf={levelColour} ready={listing.isSettled} />}
      views={{
        list: { title: "Errors", tools: <ListTools />, content: <ErrorList listing={listing} /> },
        chart: { title: "Chart", content: <GroupChart /> },
        differences: { title: "Differences", content: <Differences /> },
      }}
      detail={<ErrorPanel listing={listing} />}
    />
  );
}
