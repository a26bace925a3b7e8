import { useInfiniteQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { api } from "../api/client";
import { useProject } from "../api/session";
import { Time } from "../time/Moment";
import { useTitle } from "../ui/hooks";
import { Paged } from "../ui/Paged";
import { Table } from "../ui/Table";
import { AlertsFrame, alertLink, DataLink, StateBadge } from "./parts";
import { groupText, refetchInterval } from "./rule";

export function HistoryPage() {
  useTitle("History", "Alerts", useProject().name);
  return (
    <AlertsFrame>
      <div className="card">
        <History />
      </div>
    </AlertsFrame>
  );
}

/** The changes of state of one alert, or of all. */
export function History({ alert }: { alert?: number }) {
  const project = useProject().id;
  const changes = useInfiniteQuery({
    queryKey: ["settings", "alert history", project, alert],
    queryFn: ({ pageParam: before, signal }) =>
      api.get("/projects/{project}/alerts/history", { project, alert, before, limit: alert ? 20 : 100 }, signal),
    initialPageParam: 0,
    getNextPageParam: (page) => page.next_before,
    refetchInterval,
  });
  return (
    <Paged query={changes}>
      {(rows) => (
        <Table
          label="History"
          rows={rows}
          rowKey={({ id }) => id}
          empty="Nothing has changed state yet."
          columns={[
            {
              title: "Change",
              kind: "wide",
              cell: (change) => (
                <div className="rule-cell">
                  <StateBadge state={change.state} />
                  <div className="row wrap">
                    {!alert && <Link {...alertLink(project, change.alert)}>{change.name}</Link>}
                    {groupText(change.group) && <code>{groupText(change.group)}</code>}
                    <span className="muted">{change.summary}</span>
                  </div>
                </div>
              ),
            },
            { title: "Time", kind: "number", cell: ({ time }) => <Time time={time} /> },
            { title: "Data", kind: "buttons", cell: ({ link }) => link && <DataLink link={link}>Show</DataLink> },
          ]}
        />
      )}
    </Paged>
  );
}
