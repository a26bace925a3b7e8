import { randomBytes } from "node:crypto";
import { expect, iso, minute, times } from "./fixtures.js";

const kinds = ["unspecified", "internal", "server", "client", "producer", "consumer"];

const keyValues = (attributes = {}) =>
  Object.entries(attributes).map(([key, value]) => ({
    key,
    value: typeof value === "number" ? { intValue: value } : { stringValue: value },
  }));

export const spanId = (n) => n.toString(16).padStart(16, "0");

const nanos = (start, ms) => String(BigInt(start) * 1_000_000n + BigInt(Math.round(ms * 1e6)));

const encode = (span) => ({
  traceId: span.trace,
  spanId: spanId(span.id),
  parentSpanId: span.parent && spanId(span.parent),
  name: span.name,
  kind: kinds.indexOf(span.kind ?? "internal"),
  startTimeUnixNano: nanos(span.start, span.from),
  endTimeUnixNano: nanos(span.start, span.to),
  status: span.error && { code: 2, message: span.error },
  attributes: keyValues(span.attributes),
  events: span.events?.map(({ at, name, attributes }) => ({
    timeUnixNano: nanos(span.start, at),
    name,
    attributes: keyValues(attributes),
  })),
  links: span.links,
});

async function send(server, project, spans) {
  const resourceOf = ({ service, resource }) =>
    JSON.stringify({ "service.name": service, "host.name": `${service}-1`, ...resource });
  const resourceSpans = [...new Set(spans.map(resourceOf))].map((resource) => ({
    resource: { attributes: keyValues(JSON.parse(resource)) },
    scopeSpans: [{ spans: spans.filter((span) => resourceOf(span) === resource).map(encode) }],
  }));
  const response = await fetch(`${server.url}/v1/traces`, {
    method: "POST",
    headers: { Authorization: `Bearer ${project.key}`, "Content-Type": "application/json" },
    body: JSON.stringify({ resourceSpans }),
  });
  expect([response.status, await response.text()]).toEqual([200, expect.not.stringContaining("rejected")]);
}

/** Sends spans that each have a trace and its start, and waits until a read counts them, by default one of rollups. */
export async function storeSpans(server, project, spans, counting = "services?by=none&category=all") {
  const count = async () => {
    const [row] = (await server.api("GET", `/projects/${project.id}/${counting}`)).rows;
    return (row?.values ?? row)?.count ?? 0;
  };
  const before = await count();
  for (let from = 0; from < spans.length; from += 10_000) await send(server, project, spans.slice(from, from + 10_000));
  await expect.poll(count, { timeout: 60_000 }).toBe(before + spans.length);
}

/** A trace that began some time ago. Its spans have small numbers as ids, and times in milliseconds from its start. */
export function newTrace(server, project, age = 10 * minute) {
  const [id, start] = [randomBytes(16).toString("hex"), Date.now() - age];
  return {
    id,
    url: (query) => project.url(`traces/${id}`, query),
    line: (at, span, fields) => ({ time: iso(start + at), trace_id: id, span_id: span && spanId(span), ...fields }),
    store: (spans) =>
      storeSpans(
        server,
        project,
        spans.map((span) => ({ ...span, trace: id, start })),
        `spans/stats?q=trace_id:${id}`,
      ),
  };
}

const stack =
  "PaymentError: card declined\n    at charge (/app/charge.js:12:9)\n    at run (/app/node_modules/queue/run.js:3:1)";

/** A second's checkout, of which 400 ms go to one statement and 200 ms to a queue. */
export const checkout = [
  { id: 1, service: "web", name: "POST /checkout", kind: "server", from: 0, to: 700, attributes: { "user.id": "u 7" } },
  { id: 2, parent: 1, service: "web", name: "GET", kind: "client", from: 10, to: 510 },
  { id: 3, parent: 2, service: "cart", name: "GET /cart", kind: "server", from: 20, to: 500 },
  {
    ...{ id: 4, parent: 3, service: "cart", name: "SELECT items", kind: "client", from: 50, to: 450 },
    attributes: { "db.system": "postgresql", "db.name": "shop", "db.statement": "SELECT * FROM items WHERE cart = 7" },
  },
  { id: 5, parent: 1, service: "web", name: "render banner", from: 20, to: 90 },
  {
    ...{ id: 6, parent: 1, service: "web", name: "charge", kind: "client", from: 520, to: 640, error: "card declined" },
    attributes: { "peer.service": "stripe", "http.response.status_code": 402 },
    events: [
      { at: 639, name: "exception", attributes: { "exception.type": "PaymentError", "exception.stacktrace": stack } },
    ],
  },
  {
    ...{ id: 7, parent: 1, service: "web", name: "publish orders", kind: "producer", from: 650, to: 660 },
    attributes: { "messaging.system": "kafka", "messaging.destination.name": "orders" },
  },
  {
    id: 8,
    parent: 7,
    service: "mail",
    name: "process orders",
    kind: "consumer",
    from: 850,
    to: 1000,
    error: "no template",
  },
];

/** A job of this many spans: batches, each with a call to one of five services and its statements. Every 10,000th fails. */
export function largeJob(count) {
  const spans = [{ id: 1, service: "importer", name: "import catalogue", kind: "server", from: 0, to: count }];
  for (let id = 2; id <= count; id++) {
    const step = (id - 2) % 10;
    const first = id - step;
    const service = step === 0 ? "importer" : `store-${((first - 2) / 10) % 5}`;
    const shapes = [
      { parent: 1, name: `batch ${first}`, kind: "client", from: first - 1, to: Math.min(count, first + 8.9) },
      { parent: first, name: "POST /items", kind: "server", from: first - 0.9, to: Math.min(count, first + 8.8) },
    ];
    const statement = { parent: first + 1, name: "INSERT items", kind: "client", from: id - 1, to: id - 0.3 };
    const attributes = step > 1 ? { "db.system": "postgresql", item: id } : {};
    spans.push({
      id,
      service,
      ...(shapes[step] ?? statement),
      attributes,
      error: id % 10_000 === 0 ? "deadlock" : undefined,
    });
  }
  return spans;
}

/** Spans that each hold the next. */
export const chain = (count) =>
  times(count, (n) => ({
    id: n + 1,
    parent: n || undefined,
    service: "solver",
    name: `step ${n}`,
    from: n,
    to: 2 * count - n,
  }));
