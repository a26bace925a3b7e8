import type { RowOf } from "../api/client";
import type { Signal } from "../explore/explorer";

export type ActivityRow = RowOf<"/projects/{project}/activity">;

export const activity: Signal = {
  name: "activity",
  noun: "event",
  ownFields: [
    ...["service", "environment", "level", "customer", "type", "outcome", "failure_category", "message"],
    ...["milestone", "latency_ms", "id", "correlation_id", "trace_id"],
  ],
  mainField: "message",
  textField: "message",
  identity: ["id"],
  defaultColumns: ["level", "customer", "type", "outcome", "message"],
  facets: ["level", "outcome", "failure_category", "customer"],
  failures: "outcome:failed",
  failuresName: "failures",
  views: ["chart", "differences"],
};

/** The day that a customer's own page sums up. */
export const defaultFrom = "now-24h";
