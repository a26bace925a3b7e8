import type { RowOf } from "../api/client";
import type { Signal } from "../explore/explorer";

export type ErrorRow = RowOf<"/projects/{project}/errors">;

export const errors: Signal = {
  name: "errors",
  noun: "error",
  ownFields: [
    ...["service", "environment", "level", "title", "culprit", "release", "user"],
    ...["event_id", "fingerprint", "trace_id", "span_id"],
  ],
  mainField: "title",
  identity: ["event_id"],
  defaultColumns: ["service", "release", "user", "title"],
  facets: ["level", "service", "release"],
  failures: "handled:no",
  failuresName: "unhandled errors",
  views: ["chart", "differences"],
};
