import { times } from "./fixtures.js";

export const traceId = (n) => (n + 1).toString(16).padStart(32, "a");

const statement = (text) => ({ "db.system": "postgresql", "db.name": "shop", "db.statement": text });
const orders = { "messaging.system": "kafka", "messaging.destination.name": "orders" };
const served = (method, route) => ({
  name: `${method} ${route}`,
  kind: "server",
  attributes: { "http.request.method": method, "http.route": route },
});
const called = (url) => ({
  name: "POST",
  kind: "client",
  attributes: { "http.request.method": "POST", "url.full": url, "server.address": new URL(url).hostname },
});

/** An order that spends `locked` ms on one statement, and 100 ms on the rest. */
function order(locked, error) {
  const [service, end] = ["checkout", locked + 100];
  return [
    { id: 1, service: "web", ...served("POST", "/buy"), from: 0, to: end + 20 },
    { id: 2, parent: 1, service: "web", ...called("http://orders.internal/orders"), from: 5, to: end + 15 },
    { id: 3, parent: 2, service, ...served("POST", "/orders"), from: 10, to: end + 10, error },
    {
      ...{ id: 4, parent: 3, service, name: "UPDATE stock", kind: "client", from: 15, to: 15 + locked },
      attributes: statement("UPDATE stock SET held = 1 WHERE item = 7"),
    },
    { id: 5, parent: 3, service, ...called("https://pay.example/charges"), from: end - 70, to: end - 10, error },
    { id: 6, parent: 3, service, name: "publish", kind: "producer", from: end, to: end + 2, attributes: orders },
    {
      id: 7,
      parent: 6,
      service: "mail",
      name: "process",
      kind: "consumer",
      from: end + 3,
      to: end + 9,
      attributes: orders,
    },
  ];
}

const look = [
  { id: 1, service: "checkout", ...served("GET", "/basket"), from: 0, to: 8 },
  {
    ...{ id: 2, parent: 1, service: "checkout", name: "SELECT basket", kind: "client", from: 1, to: 4 },
    attributes: statement("SELECT * FROM basket WHERE id = 3"),
  },
];

/**
 * An hour of a shop: each minute one order and two looks at a basket. Checkout's version changes at minute 30. The
 * orders of minutes 40 to 42 wait 2 to 4 seconds for a lock, and those of minutes 10, 20 and 50 fail.
 */
export function shopHour(at) {
  const inTrace = (n, minute, spans) =>
    spans.map((span) => ({
      ...span,
      trace: traceId(n),
      start: Date.parse(at(minute)) + 1000,
      resource: {
        "deployment.environment.name": "prod",
        "service.version": span.service === "checkout" && minute >= 30 ? "1.1" : "1.0",
      },
    }));
  return times(60, (m) => [
    ...inTrace(
      m,
      m,
      order(m >= 40 && m <= 42 ? (m - 38) * 1000 : 20, [10, 20, 50].includes(m) ? "card declined" : undefined),
    ),
    ...inTrace(100 + m, m, look),
    ...inTrace(200 + m, m, look),
  ]).flat();
}
