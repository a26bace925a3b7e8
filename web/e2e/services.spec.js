import { ago, button, drag, expect, minute, pastHour, test } from "./fixtures.js";
import { shopHour, traceId } from "./shop.js";
import { spanId, storeSpans } from "./traces.js";

const rows = (page, name) => page.getByRole("table", { name }).locator("tbody tr");
const panel = (page, name) => page.getByRole("region", { name, exact: true });
const examples = (page, name) => panel(page, name).getByRole("listitem");
const link = (scope, name) => scope.getByRole("link", { name, exact: typeof name === "string" });

async function storeShop(server, project) {
  const hour = pastHour();
  await storeSpans(server, project, shopHour(hour.at));
  return hour;
}

test("from a slow service to its route, a trace, the span to blame and its log line", async ({
  app,
  server,
  project,
}) => {
  const { at, range } = await storeShop(server, project);
  const line = { service: "checkout", level: "warn", message: "waited for a lock on stock" };
  await project.store({ ...line, time: at(42.05), trace_id: traceId(42), span_id: spanId(4) });
  await app.goto(project.url("logs", { ...range, env: "prod" }));
  await link(app, "Services").click();
  await expect(button(app, "Environment: prod")).toBeVisible();
  await expect(rows(app, "Services")).toContainText([/^checkout0\.05\/s\s+1\.7%/, /^(mail|web)/, /^(mail|web)/]);
  await button(app, "p99").click();
  await expect(rows(app, "Services")).toContainText([/^web/, /^checkout/, /^mail/]);

  await link(app, "checkout").click();
  await expect(panel(app, "Rate")).toContainText("180 requests");
  await expect(app.getByRole("list", { name: "Changes of version" })).toContainText("1.0 → 1.1");
  await expect(panel(app, "Latency").locator(".chart-marker")).toHaveText(["1.1"]);
  await button(app, "POST /orders").click();
  await expect(panel(app, "Rate")).toContainText("60 requests");
  await expect(panel(app, "Errors")).toContainText("5%3 errors");
  await expect(examples(app, "Failing")).toContainText(Array(3).fill("card declined"));
  await expect(examples(app, "Slowest")).toContainText(["4.1 s", "3.1 s", "2.1 s", "120 ms"]);

  await examples(app, "Slowest").first().click();
  await expect(app).toHaveURL(new RegExp(`/traces/${traceId(42)}\\?.*span=${spanId(3)}`));
  const account = app.getByRole("region", { name: "Where the time went" });
  await expect(account.getByRole("listitem").first()).toContainText("97% postgresql shop");
  await app.getByRole("treeitem").filter({ hasText: line.message }).click();
  await expect(app.getByRole("complementary", { name: "Line details" })).toContainText(line.message);
});

test("the heat map, the statements and the charts lead to examples", async ({ app, server, project }) => {
  const { at, range } = await storeShop(server, project);
  await app.goto(project.url("service", { ...range, service: "checkout" }));
  const [heatMap, reading] = [app.getByRole("application"), panel(app, "Latency heat map").getByRole("status")];

  await heatMap.focus();
  await expect(reading).toContainText("1 request");
  await app.keyboard.press("Enter");
  await expect(examples(app, "Slowest")).toContainText(["4.1 s"]);
  await expect(examples(app, "Failing")).toHaveText(["Nothing failed."]);

  const { x, y, width, height } = await heatMap.boundingBox();
  await app.mouse.move(x + (width * 39.5) / 60, y + 1);
  await app.mouse.down();
  await app.mouse.move(x + (width * 41.5) / 60, y + height / 4, { steps: 3 });
  await expect(reading).toContainText("2 requests");
  await app.mouse.up();
  await app.reload();
  await expect(examples(app, "Slowest")).toHaveText([/3\.1 s/, /2\.1 s/]);
  await link(app, "What is different about these?").click();
  await expect(app.getByText("2 selected spans")).toBeVisible();
  await app.goBack();

  await expect(rows(app, "Database statements")).toContainText([/^UPDATE stock SET held = \?/, /^SELECT/]);
  await button(app, /^SELECT/).click();
  await expect(examples(app, "Slowest")).toHaveText(Array(6).fill(/^SELECT.*3 ms/));
  await button(rows(app, "Outbound calls"), /pay\.example/).click();
  await expect(examples(app, "Failing")).toHaveText(Array(3).fill(/charges.*60 ms/));
  await link(panel(app, "Slowest"), "Show all").click();
  await expect(app.getByRole("heading", { name: "60 spans" })).toBeVisible();
  await app.goBack();

  await drag(app, 40.5 / 60, 44.5 / 60, panel(app, "Latency").locator(".chart-area"));
  await expect(panel(app, "Rate")).toContainText("15 requests");
  expect(new URL(app.url()).searchParams.get("from")).toBe(at(40));
  await app.getByRole("textbox", { name: "Narrow the figures" }).fill("version:1.1");
  await app.keyboard.press("Enter");
  await expect(app).toHaveURL(/q=version/);
  await link(app, "Its spans").click();
  await expect(app.getByRole("heading", { name: "40 spans" })).toBeVisible();
});

test("the map shows who calls whom, and leads to a service", async ({ app, server, project }) => {
  const { range } = await storeShop(server, project);
  await app.goto(project.url("services", { ...range, view: "map" }));
  const map = app.getByRole("group", { name: "Service map" });
  const edges = async () => (await map.locator(".map-edge title").allTextContents()).sort();
  await expect
    .poll(edges)
    .toEqual([
      "checkout to kafka orders: 0.02/s, 0% errors",
      "checkout to pay.example: 0.02/s, 5% errors",
      "checkout to postgresql shop: 0.05/s, 0% errors",
      "kafka orders to mail: 0.02/s, 0% errors",
      "web to checkout: 0.02/s, 5% errors",
    ]);

  await app.getByRole("textbox", { name: "Narrow the figures" }).fill("service:web");
  await app.keyboard.press("Enter");
  await expect.poll(edges).toEqual(["web to checkout: 0.02/s, 5% errors"]);
  await link(map, /^checkout/).click();
  await expect(app.getByRole("heading", { level: 1 })).toHaveText("checkout");
  await expect(panel(app, "Rate")).toContainText("180 requests");
});

test("figures outlive their spans, and the examples say why they are gone", async ({ app, server, project }) => {
  const daysAgo = (days) => ago(days * 24 * 60 * minute);
  const start = Date.parse(daysAgo(5));
  const spans = shopHour((minutes) => new Date(start + minutes * minute).toISOString());
  await storeSpans(server, project, spans);
  await app.goto(project.url("settings/retention"));
  await app.getByLabel("Days of spans").fill("2");
  await app.keyboard.press("Enter");
  await button(app, "Delete older spans").click();
  await expect(app.getByText("Saved")).toBeVisible();

  await app.goto(project.url("services"));
  await button(app, "Go to that day").click();
  await expect(rows(app, "Services")).toHaveCount(3);
  const range = { from: daysAgo(6), to: daysAgo(4) };
  await app.goto(project.url("service", { ...range, service: "checkout" }));
  await expect(panel(app, "Rate")).toContainText("180 requests");
  await expect(app.getByRole("application")).toBeVisible();
  await expect(panel(app, "Example traces")).toContainText("Spans are kept for 2 days, so there are no traces");
  await app.goto(project.url("services", { ...range, view: "map" }));
  await expect(app.getByText("Links between services are missing")).toBeVisible();
  await expect(app.getByRole("img", { name: /^checkout to postgresql shop/ })).toBeAttached();
});
