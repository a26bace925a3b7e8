import { useEffect, useRef } from "react";
import type { Reply } from "../api/client";
import { afterWrite, forgetEvents } from "../api/queries";

export type Job = Reply<"get", "/server/jobs/{id}">;

/** Where jobs are asked about: in a project, in an organisation, or else on the whole server. */
export type Reach = { project: number } | { organisation: number } | { server: true };

export const pathIn = (reach: Reach) =>
  "project" in reach ? "/projects/{project}/jobs" : "organisation" in reach ? "/jobs" : "/server/jobs";

export const paramsIn = (reach: Reach) => ("server" in reach ? {} : reach);

export const nextCursor = ({ next_cursor }: { next_cursor?: string }) =>
  next_cursor ? Number(next_cursor) : undefined;

export const rowsOf = <Row>(list?: { pages: { rows: Row[] }[] }) => list?.pages.flatMap(({ rows }) => rows) ?? [];

export const isUnderWay = ({ state }: { state: string }) => state === "waiting" || state === "running";

/** How often to read again what a page shows of some jobs, which is only while one of them goes on. */
export const followEvery = (...jobs: ({ state: string } | undefined)[]) =>
  jobs.some((job) => job && isUnderWay(job)) && 1000;

/** Reads everything again when one of some jobs ends, since jobs change and delete what is stored. */
export function useCatchUpAfter(jobs?: { id: number; state: string }[]) {
  const ended = jobs?.flatMap((job) => (isUnderWay(job) ? [] : job.id)).join();
  const seen = useRef(ended);
  useEffect(() => {
    if (seen.current !== undefined && ended !== undefined && ended !== seen.current) {
      forgetEvents();
      afterWrite();
    }
    seen.current = ended;
  }, [ended]);
}
