// Sends one trace with the OpenTelemetry SDK, which takes its endpoint and key from the environment, and prints its ids.
import { SpanKind, SpanStatusCode, context, createTraceState, trace } from "@opentelemetry/api";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";

const [encoding, seconds] = process.argv.slice(2);
const { OTLPTraceExporter } = await import(`@opentelemetry/exporter-trace-otlp-${encoding}`);
const provider = new BasicTracerProvider({
  resource: resourceFromAttributes({ "service.name": "storefront", "deployment.environment": "staging" }),
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
  spanLimits: { eventCountLimit: 2 },
});
const tracer = provider.getTracer("shop", "1.2.3");
const at = (nanos) => [Number(seconds), nanos];

const request = tracer.startSpan("GET", {
  kind: SpanKind.SERVER,
  startTime: at(1),
  attributes: { "http.method": "GET", "http.target": "/orders/1234?full=1", share: 0.1, paid: true, sizes: [1, 2], city: "東京" },
});
const query = tracer.startSpan(
  "pg.query",
  {
    kind: SpanKind.CLIENT,
    startTime: at(1002),
    attributes: { "db.system": "postgresql", "db.name": "shop", "db.statement": "SELECT * FROM orders WHERE id = $1" },
    links: [{ context: { ...request.spanContext(), traceState: createTraceState("vendor=1") }, attributes: { attempt: 2 } }],
  },
  trace.setSpan(context.active(), request),
);
query.addEvent("dropped by the limit", at(1500));
query.addEvent("retry", { after: 5 }, at(2003));
query.recordException({ name: "TimeoutError", message: "too slow", stack: "TimeoutError: too slow\n    at query" }, at(3004));
query.setStatus({ code: SpanStatusCode.ERROR, message: "too slow" });
query.end(at(5_001_002));
request.setStatus({ code: SpanStatusCode.OK });
request.end(at(7_500_001));
await provider.forceFlush();

const { traceId, spanId } = request.spanContext();
console.log(traceId, spanId, query.spanContext().spanId);
