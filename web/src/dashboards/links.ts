import { linkOptions } from "@tanstack/react-router";
import type { Query } from "../shell/address";

export const listLink = (project: number) =>
  linkOptions({ to: "/projects/$project/dashboards", params: { project: String(project) } });

/** To a dashboard by its id, or to a built-in one by its key. */
export const dashboardLink = (project: number, dashboard: number | string, search: Query = {}) =>
  linkOptions({
    to: "/projects/$project/dashboards/$dashboard",
    params: { project: String(project), dashboard: String(dashboard) },
    search,
  });
