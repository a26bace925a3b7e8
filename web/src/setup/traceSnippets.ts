import { collector, type Snippet, sdkVariables } from "./snippets";

export const traceSnippets = {
  curl: {
    title: "curl",
    lead: "Send one span from a terminal, as OTLP in JSON.",
    code: (url, key) => `now=$(date +%s)
curl ${url}/v1/traces \\
  -H 'Authorization: Bearer ${key}' \\
  -H 'Content-Type: application/json' \\
  -d '{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"my-app"}}]},
  "scopeSpans":[{"spans":[{"name":"GET /hello","kind":2,
  "traceId":"'$(printf %032x $now)'","spanId":"0000000000000001",
  "startTimeUnixNano":"'$((now - 1))'000000000","endTimeUnixNano":"'$((now - 1))'120000000"}]}]}]}'`,
  },
  sdk: {
    title: "OpenTelemetry SDK",
    lead: "Set these for a program in any language that is instrumented with OpenTelemetry.",
    code: sdkVariables("TRACES"),
  },
  collector: collector("traces"),
} satisfies Record<string, Snippet>;
