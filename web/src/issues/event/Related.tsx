import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { ScrollText, Waypoints } from "lucide-react";
import { readEvents } from "../../api/queries";
import { useProject } from "../../api/session";
import { term } from "../../search/edit";
import { explorerPaths } from "../../shell/carried";
import { useTraceTarget } from "../../spans/TraceLink";
import { hour, minute, rangeText } from "../../time/range";
import { useKeys } from "../../ui/hooks";
import type { ErrorEvent } from "./event";

/** Leads to an event's trace and logs. Sentry's SDKs give every event a trace id, so it is checked that there is a trace. */
export function Related({ event }: { event: ErrorEvent }) {
  const [project, navigate, traceTarget] = [useProject().id, useNavigate(), useTraceTarget()];
  const time = Date.parse(event.time);
  const around = (ms: number) => rangeText({ from: time - ms, to: time + ms });
  const ofTrace = { q: term("trace_id", event.trace_id), ...around(hour) };
  const asked = { enabled: event.trace_id !== "", staleTime: 5000, placeholderData: undefined };
  const any = { project, ...ofTrace, limit: 1 };
  const hasSpans = Boolean(useQuery({ ...readEvents("/projects/{project}/spans", any), ...asked }).data?.rows.length);
  const hasLines = Boolean(useQuery({ ...readEvents("/projects/{project}/logs", any), ...asked }).data?.rows.length);

  const trace = traceTarget(event);
  const logs = {
    to: explorerPaths.logs,
    params: { project: String(project) },
    search: hasLines
      ? { ...ofTrace, sort: "time" }
      : { q: term("service", event.service), env: event.environment, ...around(minute) },
  };
  useKeys({ t: hasSpans ? () => navigate(trace) : undefined, l: () => navigate(logs) });
  return (
    <>
      {hasSpans && (
        <Link {...trace} className="button" title="Open the trace (t)">
          <Waypoints /> Trace
        </Link>
      )}
      <Link {...logs} className="button" title="Open the logs (l)">
        <ScrollText /> {hasLines ? "Logs of the trace" : "Logs around it"}
      </Link>
    </>
  );
}
