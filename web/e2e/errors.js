import { randomBytes } from "node:crypto";
import { ago, expect, minute } from "./fixtures.js";

export const newId = () => randomBytes(16).toString("hex");

/** Sends errors as Sentry's SDKs do, with a DSN of the service "checkout". */
export async function newSender(server, project) {
  const { dsn } = await server.api("POST", `/projects/${project.id}/dsns`, { name: "checkout" });
  const issues = async () => (await server.api("GET", `/projects/${project.id}/issues?limit=1000`)).rows;
  const count = async () => (await issues()).reduce((sum, { count }) => sum + count, 0);

  async function post(route, body) {
    const url = `${server.url}/api/${project.id}/${route}/?sentry_key=${new URL(dsn).username}`;
    const response = await fetch(url, { method: "POST", body });
    expect(response.status, await response.text()).toBe(200);
  }
  /** Sends events, waits until they are counted, and returns all issues. */
  async function store(...events) {
    const before = await count();
    await Promise.all(events.map((event) => post("store", JSON.stringify(event))));
    await expect.poll(count, { timeout: 30_000 }).toBe(before + events.length);
    return issues();
  }
  return { post, store, issues };
}

/** An error that has nothing but a type, some minutes ago. */
export const plain = (type, minutes = 0, more = {}) => ({
  timestamp: ago(minutes * minute),
  exception: { values: [{ type, value: "it broke" }] },
  ...more,
});

const frame = (filename, name, lineno, more) => ({ filename, function: name, lineno, in_app: true, ...more });
const library = (name) => frame("django/core/handlers.py", name, 55, { in_app: false });

/** An error with all the parts that an SDK sends. */
export const declined = (minutes, more = {}) => ({
  event_id: newId(),
  timestamp: ago(minutes * minute),
  platform: "python",
  environment: "production",
  release: "1.4.0",
  user: { id: "ada", email: "ada@example.com" },
  tags: { region: "eu" },
  exception: {
    values: [
      { type: "TimeoutError", value: "no answer", stacktrace: { frames: [frame("shop/bank.py", "ask", 7)] } },
      {
        type: "PaymentError",
        value: "card <b>declined</b>",
        mechanism: { type: "django", handled: false },
        stacktrace: {
          frames: [
            library("inner"),
            library("get_response"),
            frame("shop/views.py", "pay", 12, { context_line: "return charge(order)" }),
            frame("shop/cards.py", "charge", 41, {
              pre_context: ["except TimeoutError as cause:"],
              context_line: "    raise PaymentError(reason) from cause",
              post_context: ["return receipt"],
              vars: { order: { total: 1250 }, docs: "javascript:alert(1)" },
            }),
          ],
        },
      },
    ],
  },
  breadcrumbs: [
    { timestamp: ago(minutes * minute + 2000), category: "query", message: "SELECT * FROM orders" },
    { timestamp: ago(minutes * minute + 1000), category: "http", data: { method: "POST", url: "/charges" } },
  ],
  request: {
    method: "POST",
    url: "https://shop.example/pay",
    query_string: "step=2",
    headers: { Accept: "text/html" },
  },
  contexts: { runtime: { name: "CPython", version: "3.13.1" } },
  extra: { attempt: 3 },
  ...more,
});
