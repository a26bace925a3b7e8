import { randomUUID } from "node:crypto";
import { test as base, expect } from "@playwright/test";
import { startServer } from "./server.js";

export { expectAccessible } from "./accessible.js";
export { expect };

export const admin = { name: "Admin", email: "admin@example.com", password: "a long enough password" };

/** Uses up a one-time link, which signs in whoever shares the request's cookies. */
export async function redeem(request, link, account) {
  const { origin, hash } = new URL(link);
  await expect(
    await request.post(`${origin}/api/v1/links/redeem`, { data: { secret: hash.slice(1), ...account } }),
  ).toBeOK();
}

export async function createProject(server, name) {
  const { id } = await server.api("POST", "/projects", { name });
  const { key } = await server.api("POST", `/projects/${id}/keys`, { name: "tests" });
  let sent = 0;
  const count = async () => (await server.api("GET", `/projects/${id}/logs/stats`)).rows[0].values.count;

  /** Sends objects, or lines of JSON as they are. */
  async function send(...rows) {
    const body = rows.map((row) => (typeof row === "string" ? row : JSON.stringify(row))).join("\n");
    const response = await fetch(`${server.url}/ingest/logs`, {
      method: "POST",
      headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/x-ndjson" },
      body,
    });
    expect(response.status, await response.text()).toBe(200);
    sent += rows.length;
  }
  /** Sends, and waits until everything is searchable. */
  async function store(...rows) {
    await send(...rows);
    await expect.poll(count, { timeout: 30_000 }).toBe(sent);
  }
  const url = (page = "logs", query = {}) => `${server.url}/projects/${id}/${page}?${new URLSearchParams(query)}`;
  return { id, name, key, send, store, url };
}

export const test = base.extend({
  server: [
    async ({ playwright }, use) => {
      const server = await startServer("--outbound-allow", "127.0.0.1");
      await redeem(await playwright.request.newContext(), server.setupLink, admin);
      await use(server);
      await server.stop();
    },
    { scope: "worker", timeout: 600_000 }, // the first start may download the engine
  ],

  project: async ({ server }, use) => use(await createProject(server, `shop ${randomUUID().slice(0, 6)}`)),

  /** The statuses that a test provokes on purpose. The browser logs each refusal as an error. */
  refusals: [[], { option: true }],

  /** Every test fails on a console error, an exception, or a request that leaves this machine. */
  context: async ({ context, refusals }, use) => {
    const faults = [];
    context.on("console", (message) => {
      const provoked = refusals.some((status) => message.text().includes(`responded with a status of ${status}`));
      if (["error", "warning"].includes(message.type()) && !provoked)
        faults.push(`${message.text()} at ${message.location().url}`);
    });
    context.on("weberror", (error) => faults.push(error.error().stack));
    context.on("request", (request) => {
      if (!["127.0.0.1", "localhost"].includes(new URL(request.url()).hostname))
        faults.push(`fetched ${request.url()}`);
    });
    await use(context);
    expect(faults).toEqual([]);
  },

  /** A page on which the admin is signed in. */
  app: async ({ page, server }, use) => {
    const { email, password } = admin;
    await expect(await page.request.post(`${server.url}/api/v1/session`, { data: { email, password } })).toBeOK();
    await use(page);
  },
});

export const searchBar = (page) => page.getByRole("textbox", { name: "Search logs" });
export const lines = (page) => page.getByRole("table", { name: "logs" }).locator("tbody tr");
export const messages = (page) => lines(page).locator("td.main");
export const total = (page) => page.getByRole("region", { name: "Histogram" }).getByRole("heading");
export const details = (page) => page.getByRole("complementary", { name: "Line details" });
export const part = (page, name) => page.getByRole("region", { name, exact: true });
export const tab = (page, name) => page.getByRole("tab", { name, exact: true });
export const button = (scope, name) => scope.getByRole("button", { name, exact: typeof name === "string" });

export async function searchIn(scope, name, text) {
  await scope.getByRole("textbox", { name }).fill(text);
  await scope.getByRole("textbox", { name }).press("Enter");
}

export const search = (page, text) => searchIn(page, "Search logs", text);

/** Drags across a chart, between two shares of its width. */
export async function drag(page, from, to, chart = page.locator(".chart-area").first()) {
  const { x, y, width, height } = await chart.boundingBox();
  await page.mouse.move(x + from * width, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + to * width, y + height / 2, { steps: 4 });
  await page.mouse.up();
}

export const minute = 60_000;
export const iso = (ms) => new Date(ms).toISOString();
export const ago = (ms) => iso(Date.now() - ms);
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** A past hour that starts on a whole minute, so that each of its minutes is one bar. */
export function pastHour() {
  const start = Math.floor(Date.now() / minute) * minute - 120 * minute;
  return { at: (minutes) => iso(start + minutes * minute), range: { from: iso(start), to: iso(start + 60 * minute) } };
}
