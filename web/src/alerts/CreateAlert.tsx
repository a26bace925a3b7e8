import { Link, linkOptions } from "@tanstack/react-router";
import { BellPlus } from "lucide-react";
import { useProject } from "../api/session";
import { useExplorer } from "../explore/explorer";
import type { Rule } from "./rule";

/** The fields that a new rule starts from, such as the search and the statistic that a page is showing. */
export type Watched = Partial<Record<keyof Rule, string>>;

export const newAlertLink = (project: number, rule: Watched) =>
  linkOptions({ to: "/projects/$project/alerts/new", params: { project: String(project) }, search: rule });

export function CreateAlert({ rule }: { rule: Watched }) {
  const { id, role } = useProject();
  if (role === "viewer") return null;
  return (
    <Link className="button quiet" title="Create an alert on this" {...newAlertLink(id, rule)}>
      <BellPlus />
      <span className="tool-label not-on-phone">Create alert</span>
    </Link>
  );
}

/** For an explorer: its search, and the statistic if it shows a chart. */
export function CreateAlertOnSearch() {
  const { signal, selection, state } = useExplorer();
  const statistic = state.view === "chart" && { agg: state.agg, by: state.by };
  return <CreateAlert rule={{ signal: signal.name, q: selection.q, ...statistic }} />;
}
