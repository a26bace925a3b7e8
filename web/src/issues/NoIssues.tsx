import { useQuery } from "@tanstack/react-query";
import { CircleCheck, SearchX } from "lucide-react";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { NothingYet } from "../explore/NoEvents";
import { distanceText } from "../time/format";
import { Button } from "../ui/Button";
import { Empty, Loaded } from "../ui/States";
import { sinceFirstSeen } from "./issue";
import type { List } from "./list";

/** Says why the list is empty, and offers the way on. */
export function NoIssues({ list: { subject, status } }: { list: List }) {
  const { q, state, update, refresh } = subject;
  const project = useProject().id;
  const first = { project, limit: 1 };
  const any = useQuery({ ...read("/projects/{project}/issues", first), refetchOnWindowFocus: false, gcTime: 0 });
  const matching = { ...first, q, environment: state.env, status: status === "all" ? undefined : status };
  const newest = useQuery({ ...read("/projects/{project}/issues", matching), gcTime: 0 }).data?.rows[0];
  const isAllDone = status === "unresolved" && !q;
  return (
    <Loaded query={any} lines={12}>
      {({ rows }) =>
        rows.length === 0 ? (
          <NothingYet signal="errors" onShow={refresh} />
        ) : (
          <Empty
            icon={isAllDone ? CircleCheck : SearchX}
            title={isAllDone ? "Nothing is unresolved in this time range" : "No issue matches in this time range"}
          >
            {newest && <p>The newest match was last seen {distanceText(newest.last_seen)}.</p>}
            <div className="row wrap">
              {newest && (
                <Button
                  look="primary"
                  onClick={() => {
                    update({ from: sinceFirstSeen({ first_seen: newest.last_seen }), to: undefined });
                    refresh();
                  }}
                >
                  Show it
                </Button>
              )}
              {q && <Button onClick={() => update({ q: undefined })}>Clear the search</Button>}
              {state.env && <Button onClick={() => update({ env: undefined })}>Show all environments</Button>}
              {status !== "all" && <Button onClick={() => update({ status: "all" })}>Show every status</Button>}
            </div>
          </Empty>
        )
      }
    </Loaded>
  );
}
