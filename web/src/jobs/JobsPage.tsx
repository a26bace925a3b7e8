import { useInfiniteQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { useProject } from "../api/session";
import { useInAddress } from "../shell/useInAddress";
import { useLinkKeys } from "../ui/hooks";
import { Paged } from "../ui/Paged";
import { Section } from "../ui/Section";
import { Table } from "../ui/Table";
import { keyOf } from "../ui/text";
import { JobTitle, Ordered } from "./cells";
import { JobActions } from "./JobActions";
import { JobInAddress, projectText } from "./JobDialog";
import { followEvery, nextCursor, type Reach, rowsOf, useCatchUpAfter } from "./job";
import { Progress, states } from "./Progress";
import { Rebuild } from "./Rebuild";

// Others order jobs too.
const lookEveryMs = 15_000;

export function ProjectJobs() {
  const { id: project, role } = useProject();
  return (
    <Jobs
      reach={{ project }}
      lead="Exports, erasures, repricings and rebuilds go on in the background, also through a restart."
      action={role === "admin" && <Rebuild />}
    />
  );
}

export const ServerJobs = () => (
  <Jobs reach={{ server: true }} lead="The long work of every project, and of the server. At most four run at once." />
);

function Jobs({
  reach,
  lead,
  action,
}: {
  reach: Exclude<Reach, { organisation: number }>;
  lead: string;
  action?: ReactNode;
}) {
  const [wanted, setState] = useInAddress("state");
  const state = keyOf(states, wanted);
  const jobs = useInfiniteQuery({
    queryKey: ["settings", "jobs", reach, state],
    queryFn: ({ pageParam: cursor, signal }) =>
      "project" in reach
        ? api.get("/projects/{project}/jobs", { ...reach, state, cursor }, signal)
        : api.get("/server/jobs", { state, cursor }, signal),
    initialPageParam: 0,
    getNextPageParam: nextCursor,
    refetchInterval: ({ state }) => followEvery(...rowsOf(state.data)) || lookEveryMs,
  });
  useCatchUpAfter(jobs.data && rowsOf(jobs.data));
  useLinkKeys(".job-link");

  const tools = (
    <div className="row job-tools">
      <select aria-label="State" value={state ?? ""} onChange={({ target }) => setState(target.value)}>
        {Object.entries({ "": "Any state", ...states }).map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
      {action}
    </div>
  );
  return (
    <Section title="Jobs" lead={lead} action={tools}>
      <Paged query={jobs}>
        {(rows) => (
          <Table
            label="Jobs"
            rows={rows}
            rowKey={({ id }) => id}
            empty={state ? "No job is in this state." : "There is no job to show."}
            columns={[
              { title: "Job", cell: (job) => <JobTitle {...job} /> },
              "server" in reach && { title: "Project", cell: projectText },
              { title: "State", cell: (job) => <Progress {...job} /> },
              { title: "Ordered", cell: ({ created, author }) => <Ordered time={created} author={author} /> },
              { title: "Actions", kind: "buttons", cell: (job) => <JobActions job={job} reach={reach} look="quiet" /> },
            ]}
          />
        )}
      </Paged>
      <JobInAddress reach={reach} />
    </Section>
  );
}
