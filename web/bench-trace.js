// Times the page of a trace of 50,000 spans in Chromium, on a server of its own. docs/traces.md has the figures.
import { chromium } from "@playwright/test";
import { executablePath } from "./e2e/chromium.js";
import { admin, createProject, redeem, times } from "./e2e/fixtures.js";
import { buildBinary, startServer } from "./e2e/server.js";
import { frameCells, ms, watchFor } from "./e2e/timing.js";
import { chain, largeJob, newTrace } from "./e2e/traces.js";

const [spans, runs] = [50_000, 9];

/** Runs in the page: scrolls five rows a frame, and returns each frame's length. */
async function scrollFrames() {
  const tree = document.querySelector("[role=tree]");
  const frame = () => new Promise(requestAnimationFrame);
  const lengths = [];
  for (let last = await frame(); lengths.length < 600; last += lengths.at(-1)) {
    tree.scrollTop += 120;
    lengths.push((await frame()) - last);
  }
  return lengths;
}

buildBinary();
const [server, browser] = [await startServer(), await chromium.launch({ executablePath })];
try {
  const signIn = await browser.newContext();
  await redeem(signIn.request, server.setupLink, admin);
  const [storageState, project] = [await signIn.storageState(), await createProject(server, "benchmark")];

  console.log("| Shape | Reply, ms | Painted, ms | Worst | Frame, ms | 99th percentile | Dropped |");
  for (const [name, shape] of Object.entries({ "Batches of ten": largeJob, "One chain": chain })) {
    const trace = newTrace(server, project);
    await trace.store(shape(spans));
    const [replies, paints] = [[], []];
    for (const isLast of times(runs, (run) => run === runs - 1)) {
      const page = await browser.newPage({ storageState, viewport: { width: 1440, height: 900 } });
      await page.addInitScript(watchFor, "[role=treeitem]");
      await page.waitForTimeout(500); // for the new window's processes
      await page.goto(trace.url(), { waitUntil: "commit" });
      paints.push(await page.evaluate(() => window.painted));
      const reply = () =>
        performance.getEntriesByType("resource").find(({ name }) => name.endsWith("/waterfall")).duration;
      replies.push(await page.evaluate(reply));
      if (isLast)
        console.log(
          `| ${name} | ${ms(replies, 0.5)} | ${ms(paints, 0.5, 1)} | ${frameCells(await page.evaluate(scrollFrames))} |`,
        );
      await page.close();
    }
  }
} finally {
  await browser.close();
  await server.stop();
}
