import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { button, expect, pastHour, test, total } from "./fixtures.js";
import { shopHour, traceId } from "./shop.js";
import { spanId, storeSpans } from "./traces.js";

const rows = (page) => page.getByRole("table", { name: "spans" }).locator("tbody tr");
const searchBar = (page) => page.getByRole("textbox", { name: "Search spans" });

async function openShop(app, server, project, query) {
  const { at, range } = pastHour();
  await storeSpans(server, project, shopHour(at));
  await app.goto(project.url("traces", { ...range, ...query }));
}

test("spans are searched, narrowed and sorted, and lead to their trace", async ({ app, server, project }) => {
  await openShop(app, server, project);
  await expect(total(app)).toHaveText("660 spans");
  await app.getByRole("radio", { name: "Roots" }).click();
  await expect(total(app)).toHaveText("180 spans");
  await app.getByRole("radio", { name: "Requests" }).click();
  await expect(total(app)).toHaveText("300 spans");

  await searchBar(app).fill("category:request service:che");
  await app.getByRole("option", { name: /^checkout/ }).click();
  await app.keyboard.press("Enter");
  await expect(total(app)).toHaveText("180 spans");
  await button(app, "duration_ms").last().click();
  await expect(rows(app).first()).toContainText("4.1 s");

  await button(app, "Export").click();
  const [download] = await Promise.all([app.waitForEvent("download"), button(app, "Download").click()]);
  const [heading, first, ...rest] = readFileSync(await download.path(), "utf8")
    .trim()
    .replaceAll('"', "")
    .split(/\r?\n/);
  expect([heading, rest.length]).toEqual(["time,service,duration_ms,status,name", 179]);
  expect(first).toMatch(/,checkout,4100(\.0)?,unset,POST \/orders$/);

  await rows(app).nth(1).getByRole("cell").first().click();
  await expect(app.getByRole("complementary", { name: "Span details" })).toContainText(traceId(41));
  await app.keyboard.press("t");
  await expect(app).toHaveURL(new RegExp(`/traces/${traceId(41)}\\?.*span=${spanId(3)}`));
  await app.goBack();
  await rows(app).first().getByRole("link").click();
  await expect(app.getByRole("treeitem", { selected: true })).toContainText("POST /orders");
});

test("slow spans and errors are set apart, and a saved search belongs to its page", async ({
  app,
  server,
  project,
}) => {
  await openShop(app, server, project, { q: "service:checkout", view: "differences" });
  await button(app, "Compare errors with the rest").click();
  await expect(app.getByText("6 selected spans")).toBeVisible();
  await button(app, "Compare the slowest 5% with the rest").click();
  await expect(app.getByRole("region", { name: "operation" })).toContainText("POST /orders");

  await button(app, "Saved").click();
  await button(app, "Save this search…").click();
  await app.getByLabel("Name", { exact: true }).fill("Slow checkouts");
  await button(app, "Save").click();
  await expect(app.getByText("Search saved")).toBeVisible();
  await app.getByRole("link", { name: "Logs", exact: true }).click();
  await button(app, "Saved").click();
  await expect(app.getByText("No search of logs is saved")).toBeVisible();
  await app.keyboard.press("Escape");
  await app.keyboard.press("ControlOrMeta+k");
  await app.getByRole("option", { name: "Slow checkouts" }).click();
  await expect(searchBar(app)).toHaveValue("service:checkout");
});

test("an empty page has a snippet that fills it, and the live tail shows what follows", async ({
  app,
  server,
  project,
}) => {
  await app.goto(project.url("traces"));
  await expect(app.getByText("Waiting for the first record")).toBeVisible();
  execSync(await app.getByRole("figure").locator("pre").textContent(), { stdio: "ignore" });
  await expect(app.getByText("It works: 1 record received")).toBeVisible();
  await button(app, "Show the spans").click();
  await expect(rows(app)).toHaveText([/my-app120 msunsetGET \/hello/]);

  const stream = app.waitForResponse(/spans\/tail/);
  await button(app, "Live").click();
  await stream;
  const span = { trace: traceId(0), start: Date.now(), service: "web", name: "twin", from: 0, to: 5 };
  await storeSpans(server, project, [
    { ...span, id: 1 },
    { ...span, id: 2 },
  ]);
  await expect(rows(app)).toHaveText([/twin/, /twin/, /GET \/hello/]);
});
