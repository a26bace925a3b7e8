import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { Moment } from "../time/Moment";
import { Period } from "../time/Period";
import type { Job } from "./job";

/** Opens a job on a page that has a JobInAddress. */
export function JobLink({ id, children }: { id: number; children: ReactNode }) {
  return (
    <Link to="." search={(address) => ({ ...address, job: String(id) })} className="job-link">
      {children}
    </Link>
  );
}

export function JobTitle({ id, title, subject, from, to }: Job) {
  return (
    <>
      <div>
        <JobLink id={id}>{title}</JobLink>
        {subject && !title.endsWith(subject) && <span className="muted"> · {subject}</span>}
      </div>
      <small>{(from || to) && <Period from={from} to={to} />}</small>
    </>
  );
}

export function Ordered({ time, author }: { time: string; author: string }) {
  return (
    <>
      <div>
        <Moment time={time} />
      </div>
      <small>{author}</small>
    </>
  );
}
