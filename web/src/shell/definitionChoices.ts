import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { Bell, ChartSpline, LayoutDashboard } from "lucide-react";
import { useState } from "react";
import { alertLink } from "../alerts/parts";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { catalogueQuery } from "../metrics/catalogue";
import { matching } from "../metrics/metric";
import { queryOf } from "../metrics/recipes";
import { now } from "../time/clock";
import { hour } from "../time/range";
import type { Choice } from "../ui/Picker";
import { explorerPaths, useCarried } from "./carried";

const mostOfAKind = 8;

/** The dashboards, alerts and metrics whose names have what was typed. */
export function useDefinitionChoices(typed: string): Choice[] {
  const [project, navigate, carried] = [useProject().id, useNavigate(), useCarried()];
  const [params, enabled] = [{ project: String(project) }, typed !== ""];
  const [lastHour] = useState({ from: now() - hour, to: now() });
  const saved = useQuery({ ...read("/projects/{project}/dashboards", { project }), enabled }).data?.rows ?? [];
  const builtIn =
    useQuery({ ...read("/projects/{project}/dashboards/built-in", { project }), enabled }).data?.rows ?? [];
  const alerts = useQuery({ ...read("/projects/{project}/alerts", { project }), enabled }).data?.rows ?? [];
  const catalogue = useQuery({ ...catalogueQuery(project, lastHour), enabled }).data;
  if (!enabled) return [];

  const named = <Row extends { name?: string }>(rows: Row[]) =>
    rows.filter(({ name = "" }) => name.toLowerCase().includes(typed.toLowerCase())).slice(0, mostOfAKind);
  const dashboards = [...saved.map(({ id, name }) => ({ key: String(id), name })), ...builtIn];
  return [
    ...named(dashboards).map(({ key, name }) => ({
      id: key,
      label: name,
      group: "Dashboards",
      icon: LayoutDashboard,
      choose: () =>
        navigate({
          to: "/projects/$project/dashboards/$dashboard",
          params: { ...params, dashboard: key },
          search: carried,
        }),
    })),
    ...named(alerts).map(({ id, name = "" }) => ({
      label: name,
      group: "Alerts",
      icon: Bell,
      choose: () => navigate(alertLink(project, id)),
    })),
    ...named(catalogue ? matching(catalogue, typed) : []).map((metric) => ({
      label: metric.name,
      group: "Metrics",
      icon: ChartSpline,
      choose: () => navigate({ to: explorerPaths.metrics, params, search: { ...carried, q: queryOf({ metric }, 0) } }),
    })),
  ];
}
