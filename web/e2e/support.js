import { ago, expect, minute, times } from "./fixtures.js";

export const correlationId = "req_48151623";

/** A name that needs escaping in a page, a path and a search. */
export const troubled = 'R&D/<b>"east"</b> 100%';

const delivery = (customer, minutes, more) => ({
  ...{ customer, service: "web", type: "delivery", outcome: "succeeded", message: "Delivered" },
  time: ago(minutes * minute),
  ...more,
});

const failure = (failure_category, message, more) => ({ outcome: "failed", failure_category, message, ...more });

/** Stores the events of three customers. The most troubled one's latest failure has the correlation id. */
export async function storeActivity(server, project) {
  const events = [
    ...times(3, (n) => delivery("calm", 20 + n)),
    delivery("acme", 30, failure("table_missing", "No table", { context: { table: "orders" } })),
    ...times(2, (n) => delivery("acme", 20 + n)),
    ...[
      delivery(troubled, 40),
      delivery(troubled, 30, failure("timeout", "Too slow")),
      delivery(troubled, 10, failure("internal_error", "Not charged", { correlation_id: correlationId })),
    ].map((event) => ({ ...event, environment: "production" })),
  ];
  const response = await fetch(`${server.url}/ingest/activity`, {
    method: "POST",
    headers: { Authorization: `Bearer ${project.key}` },
    body: JSON.stringify(events),
  });
  expect(await response.json()).toMatchObject({ accepted: events.length });
  const ranked = async () => (await server.api("GET", `/projects/${project.id}/customers`)).rows;
  await expect.poll(ranked).toHaveLength(3);
}
