import type { RowOf } from "../api/client";
import type { Signal } from "../explore/explorer";

export type SpanRow = RowOf<"/projects/{project}/spans">;

export const spans: Signal = {
  name: "spans",
  noun: "span",
  ownFields: [
    ...["service", "environment", "name", "kind", "status", "status_message", "duration_ms"],
    ...[
      "category",
      "operation",
      "peer",
      "exception.type",
      "exception.message",
      "trace_id",
      "span_id",
      "parent_span_id",
    ],
  ],
  mainField: "name",
  identity: ["trace_id", "span_id", "kind"],
  defaultColumns: ["service", "duration_ms", "status", "name"],
  facets: ["status", "service", "category"],
  failures: "status:error",
  views: ["chart", "differences"],
};
