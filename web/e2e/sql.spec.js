import { readFileSync } from "node:fs";
import { ago, button, expect, expectAccessible, minute, part, tab, test, times } from "./fixtures.js";

const editor = (page) => page.getByRole("textbox", { name: "SQL" });
const rows = (page) => part(page, "Result").locator("tbody tr");

test.use({ refusals: [400] });

test("a query is typed with suggestions, mended, charted and taken elsewhere", async ({ app, project, server }) => {
  await project.store(
    ...times(30, (n) => ({ time: ago(n * minute), service: n % 3 ? "cart" : "<b>pay</b>", "http.route": "/a" })),
    { time: ago(120 * minute), service: "old", message: "outside the range" },
  );
  await app.goto(project.url("sql"));
  await expectAccessible(app);

  const complete = async (typed, suggestion) => {
    await app.keyboard.type(typed);
    await app.getByRole("option", { name: suggestion }).click();
  };
  await editor(app).click();
  await complete("SELECT servce, count() FROM lo", "logs");
  await complete(" WHERE attr", "attributes");
  await complete("['", "http.route");
  await app.keyboard.type(" = {route:String} GROUP BY 1 ORDER BY 2");
  await app.getByRole("textbox", { name: "route" }).fill("/a");
  await app.keyboard.press("Enter");
  await expect(app.getByRole("alert")).toContainText("Line 1, column 8: Unknown expression identifier `servce`");
  await expect(app.locator(".token-fault")).toHaveText("servce");

  await editor(app).fill((await editor(app).inputValue()).replace("servce", "service"));
  await app.keyboard.press("Control+Enter");
  await expect(rows(app)).toHaveText(["<b>pay</b>10", "cart20"]);
  await app.reload();
  await expect(rows(app)).toHaveCount(2);
  await expectAccessible(app);

  const saved = app.waitForEvent("download");
  await button(app, "CSV").click();
  expect(readFileSync(await (await saved).path(), "utf8")).toContain('"cart",20');

  const overTime = "SELECT toStartOfMinute(time) AS at, service, count() AS lines FROM logs GROUP BY at, service";
  await editor(app).fill(overTime);
  await button(app, "Run").click();
  await tab(app, "Bars").click();
  await expect(app.getByRole("list", { name: /^Series of/ }).getByRole("button")).toHaveCount(2);

  await button(app, "Add to dashboard").click();
  await app.getByRole("dialog").getByRole("textbox", { name: /name/i }).fill("From SQL");
  await button(app.getByRole("dialog"), /^Add/).click();
  await button(app, "Done").click();
  const [{ id }] = (await server.api("GET", `/projects/${project.id}/dashboards`)).rows;
  const { panels } = await server.api("GET", `/projects/${project.id}/dashboards/${id}`);
  expect(panels).toMatchObject([{ type: "timeseries", shape: "bars", queries: [{ sql: overTime }] }]);

  await app.goBack();
  await app.goBack();
  await expect(editor(app)).toHaveValue(/\{route:String\}/);
});

test("an analyst's password is shown once", async ({ app, project }) => {
  await app.goto(project.url("settings/analysts"));
  await button(app, "New analyst").click();
  await app.getByRole("textbox", { name: "Name" }).fill("Grafana");
  await app.getByRole("textbox", { name: "Only these services" }).fill("cart");
  await button(app, "Create").click();
  await expect(app.getByRole("dialog")).toContainText(/--sql-listen.*plq_\w{40}/);
  await button(app, "Done").click();
  await expect(app.getByRole("table", { name: "SQL analysts" })).toContainText(/Grafana.*analyst_\d+cart/);
});
