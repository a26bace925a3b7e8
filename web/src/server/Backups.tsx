import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Reply } from "../api/client";
import { read } from "../api/queries";
import { JobLink } from "../jobs/cells";
import { JobActions } from "../jobs/JobActions";
import { JobInAddress } from "../jobs/JobDialog";
import { followEvery, isUnderWay, useCatchUpAfter } from "../jobs/job";
import { Progress } from "../jobs/Progress";
import { Moment } from "../time/Moment";
import { day, durationText, second } from "../time/range";
import { Button } from "../ui/Button";
import { Code } from "../ui/Copy";
import { useFormDialog } from "../ui/Dialog";
import { Section } from "../ui/Section";
import { Loaded } from "../ui/States";
import { Table } from "../ui/Table";
import { bytesText, sentence } from "../ui/text";
import { BackupDialog } from "./BackupDialog";
import { restoreCommand } from "./restore";

type List = Reply<"get", "/server/backups">;

const reach = { server: true } as const;

export function Backups() {
  const backups = useQuery(read("/server/backups", {}));
  const [dialog, openDialog] = useFormDialog();
  const [isOrdering, setOrdering] = useState(false);
  const rows = backups.data?.rows.toSorted((a, b) => Date.parse(b.time) - Date.parse(a.time)) ?? [];

  const explainRestore = (backup: List["rows"][number]) =>
    openDialog({
      title: "Restore this backup",
      local: true,
      children: (
        <>
          <p>A restore runs offline, onto an empty folder. Then start a server with that folder as its data.</p>
          <Code label="the command">{restoreCommand(backup)}</Code>
          <p className="muted">
            Add the server's settings for ClickHouse and its buckets, as with <code className="nowrap">--config</code>.
            What was erased since the backup comes back.
          </p>
        </>
      ),
      onSubmit() {},
    });

  const { data } = backups;
  return (
    <>
      <Unfinished />
      <Section
        title="Backups"
        lead={data && <Schedule schedule={data.schedule} />}
        action={data && <Button onClick={() => setOrdering(true)}>Back up now…</Button>}
      >
        <Loaded query={backups}>
          {() => (
            <Table
              label="Backups"
              rows={rows}
              rowKey={({ destination, id }) => `${destination} ${id}`}
              empty="This server has made no backup."
              columns={[
                {
                  title: "Backup",
                  cell: ({ id, damage, events }) => (
                    <>
                      <code>{id}</code> {events === "none" && <span className="badge">Without events</span>}
                      {damage && <div className="failing">{sentence(damage)}</div>}
                    </>
                  ),
                },
                { title: "Made", cell: ({ time, damage }) => !damage && <Moment time={time} /> },
                { title: "In", cell: ({ destination }) => <code>{destination}</code> },
                { title: "Size", kind: "number", cell: ({ bytes }) => bytesText(bytes) },
                { title: "Newly written", kind: "number", cell: ({ new_bytes }) => bytesText(new_bytes) },
                {
                  title: "Actions",
                  kind: "buttons",
                  cell: (backup) =>
                    !backup.damage && (
                      <Button look="quiet" aria-label={`Restore ${backup.id}`} onClick={() => explainRestore(backup)}>
                        Restore…
                      </Button>
                    ),
                },
              ]}
            />
          )}
        </Loaded>
      </Section>
      {isOrdering && data && <BackupDialog {...data} rows={rows} onClose={() => setOrdering(false)} />}
      {dialog}
      <JobInAddress reach={reach} />
    </>
  );
}

function Schedule({ schedule }: Pick<List, "schedule">) {
  if (!schedule) {
    return (
      <>
        None is scheduled. Start the server with <code className="nowrap">--backup-to</code> and a folder or a bucket
        for one a day.
      </>
    );
  }
  const { every_seconds, destination, keep, next } = schedule;
  const every = every_seconds * second;
  return (
    <>
      One goes to <code>{destination}</code> every {every === day ? "day" : durationText(every)}, and{" "}
      {keep > 0 ? `the newest ${keep}` : "all"} {keep === 1 ? "is" : "are"} kept. The next is due <Moment time={next} />
      .
    </>
  );
}

/** The backups that are being made, and the latest attempt if it failed. */
function Unfinished() {
  const latest = useQuery({
    ...read("/server/jobs", { kind: "backup", limit: 10 }),
    refetchInterval: ({ state }) => followEvery(...(state.data?.rows ?? [])),
  });
  const jobs = latest.data?.rows ?? [];
  useCatchUpAfter(latest.data?.rows);
  return jobs
    .filter((job, index) => isUnderWay(job) || (index === 0 && job.state === "failed"))
    .map((job) => (
      <section key={job.id} className="card padded stack" aria-label={`Job ${job.id}`}>
        <div className="row">
          <p>
            <JobLink id={job.id}>{job.title}</JobLink> <code>{job.subject}</code>
          </p>
          <div className="row push">
            <JobActions job={job} reach={reach} />
          </div>
        </div>
        <Progress {...job} />
      </section>
    ));
}
