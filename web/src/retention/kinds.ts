/** What has a retention of its own. Its setting is its name and _days. */
export const kinds = {
  logs: { noun: "logs" },
  spans: { noun: "spans" },
  metrics: { noun: "metrics" },
  errors: { noun: "errors", hint: "The events of issues. An issue goes with its last one." },
  rollups: { noun: "service figures", hint: "Rates, errors and latencies, which can outlive the spans." },
  llm: { noun: "LLM calls", hint: "Their tokens, costs and tags." },
  llm_bodies: { noun: "LLM bodies", hint: "Their requests and responses." },
  activity: { noun: "customer activity", hint: "Customers see at most the last 30 days of it." },
};

export type Kind = keyof typeof kinds;

export const kindNames = Object.keys(kinds) as Kind[];

export const nounOf = (kind: string) => kinds[kind as Kind]?.noun ?? kind;
