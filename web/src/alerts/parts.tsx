import { Link, linkOptions } from "@tanstack/react-router";
import { BellOff } from "lucide-react";
import type { ReactNode } from "react";
import { useProject } from "../api/session";
import { localTarget, parseQuery } from "../shell/address";
import { timeText, zonePreference } from "../time/format";
import { minute } from "../time/range";
import { classes } from "../ui/text";
import "./alerts.css";

export const states = {
  firing: ["Firing", "bad"],
  query_failed: ["Query failed", "bad"],
  pending: ["Pending", "caution"],
  no_data: ["No data", "caution"],
  ok: ["OK", "good"],
  waiting: ["Starting", ""],
  paused: ["Paused", ""],
  resolved: ["Resolved", "good"],
  closed: ["Closed", ""],
  test: ["Test", "accent"],
} as const;

export function StateBadge({ state }: { state: keyof typeof states }) {
  const [title, look] = states[state];
  return <span className={classes("badge", look)}>{title}</span>;
}

export function SilencedBadge({ until }: { until?: string }) {
  const zone = zonePreference.use();
  if (!until) return null;
  return (
    <span className="badge silenced">
      <BellOff /> Silenced until {timeText(Date.parse(until), zone, minute)}
    </span>
  );
}

export const alertLink = (project: number, alert: number) =>
  linkOptions({ to: "/projects/$project/alerts/$alert", params: { project: String(project), alert: String(alert) } });

export const channelsLink = (project: number) =>
  linkOptions({
    to: "/projects/$project/settings/$section",
    params: { project: String(project), section: "channels" },
  });

/** Leads to the page that the server named for a group's data. */
export function DataLink({ link, children }: { link: string; children: ReactNode }) {
  if (!link) return children;
  const { pathname, search } = new URL(localTarget(link), location.origin);
  return (
    <Link to={pathname} search={parseQuery(search)}>
      {children}
    </Link>
  );
}

/** The frame of the pages about all alerts. */
export function AlertsFrame({ action, children }: { action?: ReactNode; children: ReactNode }) {
  const { id } = useProject();
  const here = { params: { project: String(id) }, activeOptions: { exact: true, includeSearch: false } };
  return (
    <main className="alerts">
      <h1 className="unseen">Alerts</h1>
      <div className="tab-bar">
        <nav className="row page-tabs" aria-label="Alerts">
          <Link to="/projects/$project/alerts" {...here}>
            Rules
          </Link>
          <Link to="/projects/$project/alerts/history" {...here}>
            History
          </Link>
          <Link to="/projects/$project/alerts/silences" {...here}>
            Silences
          </Link>
          <Link {...channelsLink(id)}>Channels</Link>
        </nav>
        <div className="row push">{action}</div>
      </div>
      <div className="scroll">
        <div className="page">{children}</div>
      </div>
    </main>
  );
}
