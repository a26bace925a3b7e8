import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Bug } from "lucide-react";
import { readEvents } from "../api/queries";
import { useProject } from "../api/session";
import { term } from "../search/edit";
import { explorerPaths } from "../shell/carried";
import { minute, rangeText } from "../time/range";
import { ErrorNote } from "../ui/States";
import { EventLink } from "./EventLink";
import "./trace-errors.css";

const [mostRead, mostShown] = [100, 3];

/** The issues that a trace ran into, each leading to its first error there. */
export function TraceErrors({ traceId, refetchInterval }: { traceId: string; refetchInterval: number | false }) {
  const [project, q] = [useProject().id, term("trace_id", traceId)];
  const found = useQuery({
    ...readEvents("/projects/{project}/errors", { project, q, sort: "time", limit: mostRead }),
    staleTime: 0,
    refetchInterval,
  });
  const rows = found.data?.rows ?? [];
  const [first] = rows;
  if (found.error)
    return <ErrorNote error={new Error(`its issues are missing: ${found.error.message}`)} onRetry={found.refetch} />;
  if (!first) return null;
  const kinds = [...Map.groupBy(rows, ({ fingerprint }) => fingerprint).values()];
  const start = Date.parse(first.time);
  const { from } = rangeText({ from: start - minute, to: start });
  return (
    <section className="row wrap trace-errors" aria-label="Issues">
      <Bug />
      {kinds.slice(0, mostShown).map(
        ([row]) =>
          row && (
            <EventLink key={row.fingerprint} id={row.event_id} className="ellipsis" title={`In ${row.service}`}>
              {row.title}
            </EventLink>
          ),
      )}
      {kinds.length > mostShown && (
        <Link to={explorerPaths.errors} params={{ project: String(project) }} search={{ q, from }}>
          All its errors
        </Link>
      )}
    </section>
  );
}
