import { execSync } from "node:child_process";
import { button, drag, expect, part, tab, test, times } from "./fixtures.js";
import { point, sendMetrics, storeMetrics, untilStored } from "./metrics.js";

const input = (page) => page.getByRole("textbox", { name: "PromQL", exact: true });
const rows = (page, name) => page.getByRole("table", { name, exact: true }).locator("tbody tr");
const option = (page, name) => page.getByRole("option", { name });

test.use({ refusals: [400] });

test("metrics are explored by choosing, and by writing PromQL", async ({ app, project, server }) => {
  await storeMetrics(server, project);
  await app.goto(project.url("metrics", { from: "now-15m" }));
  const list = part(app, "Metrics");

  await test.step("each type has its usual question", async () => {
    await list.getByRole("link", { name: /^checkout_duration_seconds/ }).click();
    await expect(rows(app, "Series").getByRole("cell").last()).toHaveText("195 ms");
    await list.getByRole("searchbox").fill("were placed");
    await expect(list.getByRole("link")).toHaveText([/^orders_total.*counter · Orders that were placed/]);
    await list.getByRole("link").click();
    await expect(input(app)).toHaveValue("sum(rate(orders_total[5m]))");
    await expect(rows(app, "Series").getByRole("cell").last()).toHaveText("3/s");
  });

  await test.step("choices write the query, and a label's value stays text", async () => {
    await button(app, "Group by").click();
    await option(app, "country").click();
    await expect(rows(app, "Series")).toHaveText([/country="NZ".*2\/s$/, /country="<b>\\"PT\\"<\/b>".*1\/s$/]);
    await button(app, "Filter").click();
    await option(app, "country").click();
    await option(app, "PT").click();
    await tab(app, "Table").click();
    await expect(rows(app, "Values")).toHaveText(['<b>"PT"</b>1/s']);
    await tab(app, "Chart").click();
    await drag(app, 0.2, 0.6);
    await expect(app).toHaveURL(/from=\d{4}.*to=\d{4}/);
    await button(app, /^Time range/).click();
    await button(app, "Last 7 days").click();
    await expect(input(app)).toHaveValue(/\[1h\]/);
  });

  await test.step("functions, metrics, labels and values are completed", async () => {
    await input(app).fill("");
    for (const [typed, offered] of [
      ["max_o", "max_over_time"],
      ["depth", "queue_depth"],
      ["{qu", "queue"],
      ["", "mail"],
      ["}[1", "1m"],
    ]) {
      await input(app).pressSequentially(typed);
      await expect(app.getByRole("option").first()).toContainText(offered);
      await input(app).press("Tab");
    }
    await expect(input(app)).toHaveValue('max_over_time(queue_depth{queue="mail"}[1m]');
    await input(app).press("Enter");
    await expect(app.getByRole("alert")).toContainText("unclosed left parenthesis");
    await input(app).fill("queue_depth * 2");
    await input(app).press("Enter");
    await tab(app, "Table").click();
    await expect(rows(app, "Values").getByRole("cell").last()).toHaveText("14");
  });

  await test.step("a query leads to an alert", async () => {
    await app.getByRole("link", { name: "Create alert" }).click();
    await expect(app.getByRole("textbox", { name: "Query", exact: true })).toHaveValue("queue_depth * 2");
  });
});

test("the snippet on an empty page fills it", async ({ app, project, server }) => {
  await app.goto(project.url("metrics"));
  await expect(app.getByRole("figure", { name: "the snippet" })).toContainText("Bearer plk_");
  execSync(await app.getByRole("figure", { name: "the snippet" }).innerText(), { stdio: "pipe" });
  await expect(button(app, "Show the metrics")).toBeVisible();
  await untilStored(server, project, "queue_depth");
  await button(app, "Show the metrics").click();
  await expect(part(app, "queue_depth").getByRole("img", { name: "Average of queue_depth" })).toBeVisible();
});

test("the cap on series names the label at fault", async ({ app, project, server }) => {
  await server.api("PUT", `/projects/${project.id}/limits`, { active_series: 20 });
  const dataPoints = times(30, (n) => point(Date.now(), { user: `u${n}` }, { asInt: 1 }));
  await sendMetrics(server, project, [{ name: "logins", gauge: { dataPoints } }]);
  const refused = async () =>
    (await server.api("GET", `/projects/${project.id}/intake`)).rows.map(({ reason }) => reason);
  await expect.poll(refused).toContain("too_many_series");

  await app.goto(project.url("metrics"));
  await expect(app.getByRole("status").filter({ hasText: "New series were refused" })).toContainText(
    /logins.*user|user.*logins/,
  );
  await app.getByRole("link", { name: "See the series by metric" }).click();
  await expect(rows(app, "Series by metric").first()).toHaveText(/^logins\d+user\d+$/);
});
