import { expect, minute, times } from "./fixtures.js";

const attributes = (pairs) => Object.entries(pairs).map(([key, stringValue]) => ({ key, value: { stringValue } }));

export const sendMetrics = (server, project, metrics) =>
  fetch(`${server.url}/v1/metrics`, {
    method: "POST",
    headers: { Authorization: `Bearer ${project.key}`, "Content-Type": "application/json" },
    body: JSON.stringify({
      resourceMetrics: [
        { resource: { attributes: attributes({ "service.name": "shop" }) }, scopeMetrics: [{ metrics }] },
      ],
    }),
  });

export const point = (ms, labels, value) => ({ timeUnixNano: `${ms}000000`, attributes: attributes(labels), ...value });

/** The last half hour of a counter, a gauge and a histogram, each of which moves at a steady rate. */
export async function storeMetrics(server, project) {
  const start = Date.now() - 30 * minute;
  const points = (labels, valueAt) => times(31, (n) => point(start + n * minute, labels, valueAt(n)));
  const cumulative = { aggregationTemporality: 2 };
  const orders = (country, perMinute) => points({ country }, (n) => ({ asInt: n * perMinute }));
  const response = await sendMetrics(server, project, [
    {
      name: "orders",
      description: "Orders that were placed",
      sum: { ...cumulative, isMonotonic: true, dataPoints: [...orders("NZ", 120), ...orders('<b>"PT"</b>', 60)] },
    },
    { name: "queue.depth", gauge: { dataPoints: points({ queue: "mail" }, () => ({ asInt: 7 })) } },
    {
      name: "checkout.duration",
      unit: "s",
      histogram: {
        ...cumulative,
        dataPoints: points({}, (n) => ({
          count: 10 * n,
          sum: 1.5 * n,
          explicitBounds: [0.1, 0.2],
          bucketCounts: [0, 10 * n, 0],
        })),
      },
    },
  ]);
  expect(response.status, await response.text()).toBe(200);
  await untilStored(server, project, "queue_depth");
}

export async function untilStored(server, project, metric) {
  const stored = async () => {
    const headers = { Authorization: `Bearer ${server.token}`, "X-Plimsoll-Project": project.id };
    const answer = await fetch(`${server.url}/prometheus/api/v1/query?query=${metric}`, { headers });
    return (await answer.json()).data.result.length;
  };
  await expect.poll(stored).toBe(1);
}
