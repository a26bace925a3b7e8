import { Link, linkOptions } from "@tanstack/react-router";
import { BellPlus } from "lucide-react";
import { useProject } from "../api/session";

/** What a page is showing, for a rule to start from: a search with its statistic, or PromQL. */
export type Watched = Partial<Record<"signal" | "q" | "agg" | "by" | "promql" | "kind", string>>;

export const newAlertLink = (project: number, rule: Watched) =>
  linkOptions({ to: "/projects/$project/alerts/new", params: { project: String(project) }, search: rule });

export function CreateAlert({ rule }: { rule: Watched }) {
  const { id, role } = useProject();
  if (role === "viewer") return null;
  return (
    <Link className="button quiet" title="Create an alert on this" {...newAlertLink(id, rule)}>
      <BellPlus />
      <span className="tool-label">Create alert</span>
    </Link>
  );
}
