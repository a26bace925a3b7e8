import type { RowOf } from "../api/client";
import type { Signal } from "../explore/explorer";

export type LogRow = RowOf<"/projects/{project}/logs">;

export const logs: Signal = {
  name: "logs",
  noun: "line",
  ownFields: ["service", "environment", "level", "message", "trace_id", "span_id"],
  mainField: "message",
  textField: "message",
  identity: ["service", "message"],
  defaultColumns: ["level", "service", "message"],
  facets: ["level", "service"],
  failures: "level:>=error",
  views: ["patterns", "chart", "differences"],
};
