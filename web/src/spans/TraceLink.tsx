import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { useProject } from "../api/session";
import { useCarried } from "../shell/carried";
import type { SpanRow } from "./signal";

type Ids = Pick<SpanRow, "trace_id" | "span_id">;

/** Where a span is shown in its trace. */
export function useTraceTarget() {
  const [project, carried] = [String(useProject().id), useCarried()];
  return ({ trace_id, span_id }: Ids) =>
    ({
      to: "/projects/$project/traces/$trace",
      params: { project, trace: trace_id },
      search: { ...carried, span: span_id },
    }) as const;
}

export function TraceLink({ row, ...rest }: { row: Ids; className?: string; title?: string; children: ReactNode }) {
  const target = useTraceTarget();
  return <Link {...target(row)} {...rest} onClick={(event) => event.stopPropagation()} />;
}
