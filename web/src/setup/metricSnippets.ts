import { collector, type Snippet, sdkVariables } from "./snippets";

export const metricSnippets = {
  curl: {
    title: "curl",
    lead: "Send one value of a gauge from a terminal, as OTLP in JSON.",
    code: (url, key) => `curl ${url}/v1/metrics \\
  -H 'Authorization: Bearer ${key}' \\
  -H 'Content-Type: application/json' \\
  -d '{"resourceMetrics":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"my-app"}}]},
  "scopeMetrics":[{"metrics":[{"name":"queue.depth","description":"Jobs that wait",
  "gauge":{"dataPoints":[{"asInt":"7","timeUnixNano":"'$(($(date +%s) - 60))'000000000"}]}}]}]}]}'`,
  },
  sdk: {
    title: "OpenTelemetry SDK",
    lead: "Set these for a program in any language that is instrumented with OpenTelemetry. It sends once a minute.",
    code: sdkVariables("METRICS"),
  },
  collector: collector("metrics"),
  prometheus: {
    title: "Prometheus",
    lead: "Add this to prometheus.yml. Prometheus goes on keeping its own copy, and sends each sample here too.",
    code: (url, key) => `remote_write:
  - url: ${url}/prometheus/api/v1/write
    authorization:
      credentials: ${key}
    queue_config:
      retry_on_http_429: true`,
  },
  alloy: {
    title: "Alloy",
    lead: "Add this to Alloy, and prometheus.remote_write.plimsoll.receiver to a forward_to list.",
    code: (url, key) => `prometheus.remote_write "plimsoll" {
  endpoint {
    url          = "${url}/prometheus/api/v1/write"
    bearer_token = "${key}"
  }
}`,
  },
} satisfies Record<string, Snippet>;
