import type { RowOf } from "../api/client";
import type { Signal } from "../explore/explorer";

export type CallRow = RowOf<"/projects/{project}/llm">;

export const calls: Signal = {
  name: "llm",
  noun: "call",
  ownFields: [
    ...["service", "environment", "provider", "model", "request_model", "operation", "prompt", "prompt_version"],
    ...["user", "customer", "conversation", "status", "http_status", "error_type", "error_message", "finish_reason"],
    ...["streamed", "duration_ms", "first_token_ms", "input_tokens", "cache_read_tokens", "cache_write_tokens"],
    ...["output_tokens", "reasoning_tokens", "estimated", "cost_usd", "pricing"],
    ...["source", "key_id", "id", "response_id", "trace_id", "span_id"],
  ],
  mainField: "prompt",
  identity: ["id"],
  defaultColumns: ["model", "status", "input_tokens", "output_tokens", "cost_usd", "duration_ms", "prompt"],
  facets: ["model", "prompt", "status", "customer"],
  failures: "status:(error OR timeout OR refused)",
  views: ["chart", "differences"],
};

/** Spend is looked at by the day, not by the hour. */
export const defaultFrom = "now-24h";
