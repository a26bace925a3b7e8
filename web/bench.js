// Times the app in Chromium against a running server that has logs in project 1. docs/benchmarks.md has the method.
import { chromium } from "@playwright/test";
import { executablePath } from "./e2e/chromium.js";
import { frameCells, ms, watchFor } from "./e2e/timing.js";

const { PLIMSOLL_URL: url, PLIMSOLL_TOKEN: token } = process.env;
if (!url || !token) throw new Error("set PLIMSOLL_URL, and PLIMSOLL_TOKEN to an admin token");

const runs = 9;
const row = ".events tbody tr";
const pages = [
  ["Newest lines", "", row],
  ["Errors", "q=level:error", row],
  ["A common word", "q=timeout", row],
  ["Histogram", "", ".chart canvas"],
  ["Fields and facets", "", ".facet:has(.facet-name[aria-expanded=false])"],
  ["Patterns", "view=patterns", ".pattern"],
  ["Chart by service", "view=chart&by=service", ".view canvas"],
  ["Differences of errors", "view=differences&focus=level:>=error", ".difference"],
];

async function asAdmin(method, path, body) {
  const response = await fetch(`${url}/api/v1${path}`, {
    method,
    headers: { Authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(await response.text());
  return method === "DELETE" || response.json();
}

/** Runs in the page: loads 10,000 rows, then scrolls back through them and returns each frame's length. */
async function scrollFrames() {
  const table = document.querySelector(".events");
  const frame = () => new Promise(requestAnimationFrame);
  while (table.ariaRowCount <= 10_000) {
    table.parentElement.scrollTop = table.offsetHeight;
    await frame();
  }
  const lengths = [];
  for (let last = await frame(); lengths.length < 600; last += lengths.at(-1)) {
    table.parentElement.scrollTop -= 120;
    lengths.push((await frame()) - last);
  }
  return lengths;
}

const browser = await chromium.launch({ executablePath });
const email = `bench-${Date.now()}@example.com`;
const { link } = await asAdmin("POST", "/invitations", { email, role: "viewer" });
const signIn = await browser.newContext();
await signIn.request.post(`${url}/api/v1/links/redeem`, {
  data: { secret: new URL(link).hash.slice(1), name: "Benchmark", password: crypto.randomUUID() },
});
const storageState = await signIn.storageState();

/** Opens a page with nothing cached, and gives it to use once the selector is painted. */
async function opened(query, selector, use) {
  const context = await browser.newContext({ storageState, viewport: { width: 1440, height: 900 } });
  const page = await context.newPage();
  await page.addInitScript(watchFor, selector);
  await page.waitForTimeout(500); // for the new window's processes, and the last page's queries
  await page.goto(`${url}/projects/1/logs?from=now-24h&${query}`, { waitUntil: "commit" });
  const result = await use(page, await page.evaluate(() => window.painted));
  await context.close();
  return result;
}

try {
  const { rows } = await asAdmin("GET", "/projects/1/logs/stats?from=now-24h");
  console.log(`${rows[0].values.count} rows in range\n\n| Painted after, ms | Median | Worst |\n|---|--:|--:|`);
  for (const [name, query, selector] of pages) {
    const times = [];
    while (times.length < runs) times.push(await opened(query, selector, (_, painted) => painted));
    console.log(`| ${name} | ${ms(times, 0.5, 1)} |`);
  }

  console.log("\n| Frames at 10,000 rows, ms | Median | 99th percentile | Dropped |\n|---|--:|--:|--:|");
  for (const [name, query] of [
    ["One line a row", ""],
    ["Wrapped", "wrap=1"],
  ]) {
    const frames = await opened(query, row, (page) => page.evaluate(scrollFrames));
    console.log(`| ${name} | ${frameCells(frames)} |`);
  }

  const resources = await opened("", row, (page) =>
    page.evaluate(() => performance.getEntriesByType("resource").map((entry) => entry.toJSON())),
  );
  const script = resources
    .filter(({ name }) => name.endsWith(".js"))
    .reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0);
  console.log(`\nCompressed script of the first page: ${(script / 1000).toFixed(0)} KB`);
} finally {
  const { id } = (await asAdmin("GET", "/members")).rows.find((member) => member.email === email);
  await asAdmin("DELETE", `/members/${id}`);
  await browser.close();
}
