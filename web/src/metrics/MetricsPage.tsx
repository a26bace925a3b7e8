import { List } from "lucide-react";
import { useState } from "react";
import { useProject } from "../api/session";
import { TimeControls, UnreadableRange } from "../explore/SubjectBar";
import { IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { useMedia, useTitle } from "../ui/hooks";
import { Answers } from "./Answers";
import { CapNotice } from "./Cardinality";
import { MetricList } from "./MetricList";
import { Overview } from "./Overview";
import { usePage } from "./page";
import { Queries } from "./Queries";
import "../explore/views.css";
import "./metrics.css";

export function MetricsPage() {
  const page = usePage();
  const hasRoom = useMedia("(min-width: 1000px)");
  const [isListing, setListing] = useState(false);
  useTitle(page.recipes[0]?.metric.name ?? page.queries[0], "Metrics", useProject().name);
  const browse = !hasRoom && <IconButton icon={List} label="Browse metrics" onClick={() => setListing(true)} />;

  return (
    <main className="explorer metrics">
      <h1 className="unseen">Metrics</h1>
      <div className="query-bar">
        <Queries page={page} />
        <div className="row">
          {browse}
          <TimeControls {...page} onChange={page.moveTo} />
        </div>
      </div>
      <div className="explorer-body">
        {hasRoom && <MetricList page={page} />}
        {isListing && (
          <Dialog title="Metrics" onClose={() => setListing(false)}>
            <MetricList page={page} onChosen={() => setListing(false)} />
          </Dialog>
        )}
        <div className="explorer-main">
          {page.isRangeUnreadable && <UnreadableRange />}
          <CapNotice page={page} />
          {page.queries.length > 0 ? <Answers page={page} /> : <Overview page={page} />}
        </div>
      </div>
    </main>
  );
}
