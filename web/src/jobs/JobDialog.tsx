import { useInAddress } from "../shell/useInAddress";
import { elapsedText } from "../time/format";
import { Time } from "../time/Moment";
import { Period } from "../time/Period";
import { Code } from "../ui/Copy";
import { Dialog } from "../ui/Dialog";
import { FactList } from "../ui/FactList";
import { Loaded } from "../ui/States";
import { counted, percentText } from "../ui/text";
import { JobActions } from "./JobActions";
import { JobResult } from "./JobResult";
import type { Job, Reach } from "./job";
import { Progress } from "./Progress";
import { useJob } from "./useJob";

/** Shows the job that the address names, if it names one. */
export function JobInAddress({ reach }: { reach: Reach }) {
  const [id, setId] = useInAddress("job");
  return id && <JobDialog reach={reach} id={Number(id)} onClose={() => setId()} />;
}

function JobDialog({ reach, id, onClose }: { reach: Reach; id: number; onClose: () => void }) {
  const query = useJob(reach, id);
  return (
    <Dialog title={query.data?.title ?? "Job"} wide onClose={onClose}>
      <Loaded query={query}>
        {(job) => (
          <div className="stack job-details">
            <Progress {...job} />
            {job.statement && <Statement {...job.statement} />}
            {job.error_detail && job.error_detail !== job.error && (
              <Code label="the whole message">{job.error_detail}</Code>
            )}
            <FactList
              facts={{
                Job: job.id,
                Project: "server" in reach && projectText(job),
                About: job.subject,
                Covers: (job.from || job.to) && <Period {...job} />,
                "Ordered by": job.author,
                Ordered: <Time time={job.created} />,
                Took: tookText(job),
              }}
            />
            {job.state === "done" && <JobResult job={job} onDeleted={onClose} />}
            <div className="actions">
              <JobActions job={job} reach={reach} />
            </div>
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}

export const projectText = ({ project, project_name }: Job) =>
  project ? (project_name ?? `${project}, deleted`) : "The whole server";

// The server gives the start in whole seconds.
const tookText = ({ started, finished }: Job) =>
  started &&
  finished &&
  elapsedText(Math.max(1, Math.round((Date.parse(finished) - Date.parse(started)) / 1000)) * 1000);

function Statement({ query_id, confirmed, progress, parts_left }: NonNullable<Job["statement"]>) {
  return (
    <p className="muted">
      ClickHouse {confirmed ? "is running" : "has been sent"} <code>{query_id}</code>
      {progress ? `, which has read ${percentText(progress)} of its rows` : ""}
      {parts_left ? `, with ${counted(parts_left, "part")} left to rewrite` : ""}.
    </p>
  );
}
