import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect } from "@playwright/test";

const axeSource = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/** Runs in the page. A rule's impact is that of all its findings, so the milder rules need not run. */
async function seriousFaults() {
  const { axe } = window;
  const mild = axe._audit.rules.filter(({ impact }) => impact === "minor" || impact === "moderate");
  const rules = Object.fromEntries(mild.map(({ id }) => [id, { enabled: false }]));
  const { violations } = await axe.run({ rules, resultTypes: ["violations"] });
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
  );
}

/** Takes a page, or a frame of another origin, which axe cannot enter from the page. */
export async function expectAccessible(page) {
  await expect(page.locator(".skeleton, [aria-busy=true]")).toHaveCount(0);
  for (const frame of page.frames?.() ?? [page]) {
    if (await frame.evaluate(() => !window.axe)) await frame.evaluate(axeSource);
  }
  expect(await page.evaluate(seriousFaults)).toEqual([]);
}
