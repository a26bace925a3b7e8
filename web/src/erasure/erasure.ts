import type { Body, Reply } from "../api/client";

export type Erasure = Reply<"get", "/projects/{project}/erasures/{id}">;
export type Receipt = NonNullable<Erasure["receipt"]>;
export type Request = Body<"post", "/projects/{project}/erasures/preview">;

export const erasable = {
  all: "Every signal",
  logs: "Logs",
  spans: "Spans",
  errors: "Errors",
  llm: "LLM calls",
  activity: "Customer activity",
  metrics: "Metrics",
};
