type Writer = (url: string, key: string, project: number) => string;

export interface Snippet {
  title: string;
  lead: string;
  /** One, or one for each language. */
  code: Writer | Record<string, Writer>;
}

const portOf = (url: string) => new URL(url).port || (url.startsWith("https:") ? "443" : "80");

/** Elastic's shippers take an address without a port to mean 9200. */
const withPort = (url: string) => (new URL(url).port ? url : `${url}:${portOf(url)}`);

export const sdkVariables = (signal: string) => (url: string, key: string) =>
  `export OTEL_SERVICE_NAME=my-app
export OTEL_${signal}_EXPORTER=otlp
export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf
export OTEL_EXPORTER_OTLP_ENDPOINT=${url}
export OTEL_EXPORTER_OTLP_HEADERS='Authorization=Bearer%20${key}'`;

export const collector = (pipeline: string): Snippet => ({
  title: "Collector",
  lead: `Add this exporter to an OpenTelemetry Collector, and name it in the ${pipeline} pipeline. Older ones call it otlphttp.`,
  code: (url, key) => `exporters:
  otlp_http/plimsoll:
    endpoint: ${url}
    headers:
      Authorization: Bearer ${key}

service:
  pipelines:
    ${pipeline}:
      receivers: [otlp]
      exporters: [otlp_http/plimsoll]`,
});

export const logSnippets = {
  curl: {
    title: "curl",
    lead: "Send one line from a terminal. The same address takes JSON lines, a JSON array or plain text.",
    code: (url, key) => `curl ${url}/ingest/logs \\
  -H 'Authorization: Bearer ${key}' \\
  -d '{"service":"my-app","level":"info","message":"Hello from curl"}'`,
  },
  sdk: {
    title: "OpenTelemetry SDK",
    lead: "Set these for a program in any language that sends its logs through an OpenTelemetry SDK.",
    code: sdkVariables("LOGS"),
  },
  collector: collector("logs"),
  vector: {
    title: "Vector",
    lead: "Add this sink to Vector, with your own sources as its inputs.",
    code: (url, key) => `sinks:
  plimsoll:
    type: http
    inputs: [my_source]
    uri: ${url}/ingest/logs
    compression: zstd
    encoding:
      codec: json
    auth:
      strategy: bearer
      token: ${key}`,
  },
  filebeat: {
    title: "Filebeat",
    lead: "Filebeat has one output, so to go on writing to Elasticsearch too, run a second one with its own path.data.",
    code: (url, key) => `output.elasticsearch:
  hosts: ["${withPort(url)}/elasticsearch"]
  api_key: "plimsoll:${key}"
  allow_older_versions: true`,
  },
  logstash: {
    title: "Logstash",
    lead: "Add this output beside the one that you have.",
    code: (url, key) => `output {
  elasticsearch {
    hosts    => ["${withPort(url)}/elasticsearch"]
    user     => "plimsoll"
    password => "${key}"
  }
}`,
  },
  fluentBit: {
    title: "Fluent Bit",
    lead: "Add this output beside the one that you have.",
    code: (url, key) => `[OUTPUT]
    Name               es
    Match              *
    Host               ${new URL(url).hostname}
    Port               ${portOf(url)}
    tls                ${url.startsWith("https:") ? "On" : "Off"}
    Path               /elasticsearch
    HTTP_User          plimsoll
    HTTP_Passwd        ${key}
    Suppress_Type_Name On
    Retry_Limit        no_limits`,
  },
  loki: {
    title: "Loki",
    lead: "Any Loki client takes this address and token. In Alloy, add loki.write.plimsoll.receiver to a forward_to list.",
    code: (url, key) => `loki.write "plimsoll" {
  endpoint {
    url          = "${url}/loki/api/v1/push"
    bearer_token = "${key}"
  }
}`,
  },
  file: {
    title: "A log file",
    lead: "Import JSON lines or plain text with the same binary that runs the server.",
    code: (url, key) => `export PLIMSOLL_URL=${url}
export PLIMSOLL_INGEST_KEY=${key}
plimsoll import --service my-app app.log`,
  },
} satisfies Record<string, Snippet>;
