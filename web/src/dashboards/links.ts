import { linkOptions } from "@tanstack/react-router";
import { joinFields } from "../search/tokens";
import type { Query } from "../shell/address";
import { explorerPaths } from "../shell/carried";
import { rangeText } from "../time/range";
import type { SignalName } from "./model";
import type { Bound, Scope } from "./scope";

type Where = Pick<Scope, "project" | "range" | "env">;

export const listLink = (project: number, search: Query = {}) =>
  linkOptions({ to: "/projects/$project/dashboards", params: { project: String(project) }, search });

/** To a dashboard by its id, or to a built-in one by its key. */
export const dashboardLink = (project: number, dashboard: number | string, search: Query = {}) =>
  linkOptions({
    to: "/projects/$project/dashboards/$dashboard",
    params: { project: String(project), dashboard: String(dashboard) },
    search,
  });

const linkTo = <Path extends string>(to: Path, { project, range, env }: Where, search: Query) => ({
  to,
  params: { project: String(project) },
  search: { ...rangeText(range), env, ...search },
});

export const eventsLink = (where: Where, signal: SignalName, search: Query) =>
  linkTo(explorerPaths[signal], where, search);

/** To the page on which a query can be taken further. */
export function exploreLink(
  where: Where,
  { signal, q, agg, by = [], sort, promql, sql, parameters }: Bound,
  asList: boolean,
) {
  if (signal) return eventsLink(where, signal, asList ? { q, sort } : { q, view: "chart", agg, by: joinFields(by) });
  if (promql) return linkTo("/projects/$project/metrics", where, { q: promql });
  const values = Object.entries(parameters ?? {}).map(([name, value]) => [`var-${name}`, String(value)]);
  return linkTo("/projects/$project/sql", where, { sql, ...Object.fromEntries(values) });
}
