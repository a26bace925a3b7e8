import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { ago, button, expect, expectAccessible, messages, minute, part, tab, test, times, total } from "./fixtures.js";
import { storeActivity, troubled } from "./support.js";

const day = 24 * 60 * minute;

const dialog = (page) => page.getByRole("dialog");
const link = (scope, name) => scope.getByRole("link", { name, exact: typeof name === "string" });
const cells = (scope, table, row) =>
  scope.getByRole("table", { name: table }).getByRole("row", { name: row }).getByRole("cell");

async function downloaded(page, control) {
  const [file] = await Promise.all([page.waitForEvent("download"), control.click()]);
  return readFileSync(await file.path());
}

async function confirm(page, word) {
  await page.getByLabel(/to confirm$/).fill(word);
  await page.keyboard.press("Enter");
}

test("usage leads to a costly pattern, a job exports it, and shorter retention counts what it deletes", async ({
  app,
  project,
  server,
}) => {
  const served = (n) => ({ time: ago((n % 2) * 5 * day + minute), service: "cart", message: `request ${n} served` });
  await project.store(...times(40, served), { service: "mail", message: "the queue is empty" });
  await app.goto(project.url("settings/usage"));
  await tab(app, "Services").click();
  await expect(cells(app, "Usage by service", "cart")).toContainText(["cart", "Logs", /^40$/]);
  await tab(app, "Log patterns").click();
  await expectAccessible(app);
  await link(app, /^request/).click();
  await expect(total(app)).toHaveText("40 lines");

  await button(app, "Export").click();
  await app.getByLabel("Format").selectOption("JSON lines");
  await app.getByLabel("All, as a job").check();
  await button(app, "Start the export").click();
  await expect(dialog(app)).toContainText("40 rows matching");
  const file = gunzipSync(await downloaded(app, link(dialog(app), "Download")));
  const exported = String(file)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).message);
  expect(exported.sort()).toEqual(times(40, (n) => served(n).message).sort());
  await app.keyboard.press("Escape");

  const days = async () => (await server.api("GET", `/projects/${project.id}/retention`)).logs_days;
  await link(app, "Retention").click();
  await expect(cells(app, "What is stored", "Logs").nth(3)).toHaveText("41");
  await app.getByLabel("Days of logs").fill("2");
  await app.keyboard.press("Enter");
  await expect(cells(dialog(app), "To be deleted", "Logs").nth(2)).toHaveText("20");
  expect(await days()).toBe(30);
  await button(app, "Delete older logs").click();
  await expect(cells(app, "What is stored", "Logs").nth(1)).toHaveText("2 days");
  expect(await days()).toBe(2);
});

test("a search is erased after a typed confirmation, and its receipt does not quote it", async ({ app, project }) => {
  await project.store(...times(3, (n) => ({ message: `order ${n}`, user: "u-4711" })), { message: "another's" });
  await app.goto(project.url("logs", { q: "user:u-4711" }));
  await expect(total(app)).toHaveText("3 lines");
  await link(app, "Erase these logs").click();
  await button(app, "Preview…").click();
  await expect(part(app, "To be erased").getByRole("definition").first()).toHaveText("3");
  await confirm(app, "yes");
  await expect(dialog(app).getByRole("alert")).toHaveText("Type “erase” to go on.");
  await expectAccessible(app);
  await confirm(app, "erase");

  const receipt = String(await downloaded(app, button(app, "Save the receipt")));
  expect(JSON.parse(receipt)).toMatchObject({ kind: "search", state: "done", receipt: { total: 3 } });
  expect(receipt + app.url()).not.toContain("4711");
  await app.keyboard.press("Escape");
  await link(app, "Logs").click();
  await expect(messages(app)).toHaveText(["another's"]);
});

test("a customer's page leads to their erasure, and a project is deleted by its name", async ({
  app,
  project,
  server,
}) => {
  await storeActivity(server, project);
  await app.goto(project.url("customer", { id: troubled, environment: "production" }));
  await link(app, "Erase this customer").click();
  await button(app, "Preview…").click();
  await expect(dialog(app)).toContainText(troubled);
  await expect(part(app, "To be erased").locator("dl > :not(.muted) dd")).toHaveText(["3"]);
  await button(app, "Cancel").click();

  await link(app, "Project").click();
  await button(app, "Delete…").click();
  await confirm(app, project.name);
  await expect(part(app, "Erased").locator("dl > :not(.muted) dd")).toHaveText(["9"]);
  expect((await server.api("GET", "/projects")).rows.map(({ id }) => id)).not.toContain(project.id);
  await link(app, "Go to your projects").click();
  await expect(app).toHaveURL(new RegExp(`/projects/(?!${project.id}/)`));
});

test("an operator is led from a finding to a failed backup, and retries it", async ({ app, server }) => {
  const folder = mkdtempSync(join(tmpdir(), "plimsoll-backups-"));
  const destination = join(folder, "nightly");
  try {
    writeFileSync(destination, "a file, where a folder should be");
    await app.goto(`${server.url}/server/backups`);
    await button(app, "Back up now…").click();
    await dialog(app).getByLabel("To", { exact: true }).fill(destination);
    await button(dialog(app), "Back up").click();
    await expect(button(dialog(app), /^Retry/)).toBeVisible();
    await app.keyboard.press("Escape");

    await link(app, "Health").click();
    await button(app, "Check now").click();
    await expect(part(app, "Failed jobs")).toContainText(destination);
    await expect(link(app, /^Server health: \d+ finding/)).toBeVisible();
    await expectAccessible(app);
    await link(app, "Show the failed jobs").click();
    rmSync(destination);
    await button(app, /^Retry/).click();
    await expect(app.getByText("No job is in this state.")).toBeVisible();

    await link(app, "Backups").click();
    await button(app, /^Restore/).click();
    await expect(dialog(app)).toContainText(`plimsoll restore ${destination} --backup`);
    await app.keyboard.press("Escape");
    const [{ id }] = (await server.api("GET", "/server/backups")).rows;
    await button(app, "Back up now…").click();
    await app.getByLabel("Then keep only the newest").fill("1");
    await expect(dialog(app)).toContainText(`This deletes 1 backup: ${id}.`);
    await app.keyboard.press("Escape");
    await link(app, "Storage").click();
    await expect(part(app, "Where the data is")).toContainText("--s3-bucket");
  } finally {
    rmSync(folder, { recursive: true });
  }
});
