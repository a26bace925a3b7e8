import { readFileSync } from "node:fs";
import { newSender, plain } from "./errors.js";
import { button, drag, expect, expectAccessible, part, pastHour, redeem, test, times } from "./fixtures.js";

const odd = 'pay" OR service:*';

/** Thirty lines of cart, of which ten are errors, and five of a service with an awkward name. */
async function storeLines(project) {
  const { at, range } = pastHour();
  await project.store(
    ...times(30, (i) => ({
      time: at(2 * i),
      service: "cart",
      level: i % 3 ? "info" : "error",
      message: `line ${i}`,
      took_ms: 250,
    })),
    ...times(5, (i) => ({ time: at(i), service: odd, level: "info", message: "<b>paid</b>" })),
  );
  return range;
}

const count = (title, query = {}) => ({ title, type: "number", queries: [{ signal: "logs", ...query }] });
const save = (server, project, draft) => server.api("POST", `/projects/${project.id}/dashboards`, draft);
const stored = (server, project, id) => server.api("GET", `/projects/${project.id}/dashboards/${id}`);
const figure = (scope, title) => part(scope, title).locator("b");
const titles = (page) => page.locator(".dashboard-grid h2");
const field = (scope, name) => scope.getByRole("textbox", { name, exact: true });

async function choose(page, menu, item) {
  await button(page, menu).click();
  await page.getByRole("menuitem", { name: item }).click();
}

test("a dashboard is built from a search, PromQL and SQL, and a variable's value stays text", async ({
  app,
  server,
  project,
}) => {
  await app.goto(project.url("dashboards", await storeLines(project)));
  await expectAccessible(app);
  await button(app, "New dashboard").click();
  await field(app, "Name").fill("Shop");
  await button(app, "Create").click();

  await choose(app, "Dashboard actions", "Variables");
  await field(app, "Name").fill("service");
  await field(app, "Field").fill("service");
  await button(app, "Apply").click();
  await button(app, "Done").click();

  const editor = app.getByRole("dialog", { name: "New panel" });
  const add = async (title, type, write, preview) => {
    await button(app, "Add panel").click();
    await field(editor, "Title").fill(title);
    await editor.getByRole("radio", { name: type }).check();
    await write();
    await field(editor, "Title").focus();
    await expect(part(editor, title)).toContainText(preview);
    await button(editor, "Apply").click();
  };
  const from = (source, text) => async () => {
    await editor.getByLabel("Source").selectOption(source);
    await field(editor, source).fill(text);
  };
  const search = () => field(editor, "Search").fill("service:$service");
  await add("Lines", "Number", search, "35");
  await add("By PromQL", "Number", from("PromQL", 'sum(increase(plimsoll:logs_total{service="$service"}[1d]))'), "35");
  const sql = "SELECT count() FROM logs WHERE empty({service:Array(String)}) OR service IN {service:Array(String)}";
  await add("By SQL", "Number", from("SQL", sql), "35");
  const byLevel = async () => {
    await search();
    await field(editor, "Group by").fill("level");
  };
  await add("Levels", "Time series", byLevel, "error");
  await add("Latest", "Events", search, "line 29");
  await button(app, "Save").click();
  await expect(app.getByText("Dashboard saved")).toBeVisible();

  await button(app, "service: All").click();
  await app.getByRole("option", { name: odd }).click();
  await app.reload();
  for (const title of ["Lines", "By PromQL", "By SQL"]) await expect(figure(app, title)).toHaveText("5");
  await expect(part(app, "Latest").getByText("<b>paid</b>")).toHaveCount(5);
  await button(app, `service: ${odd}`).click();
  await app.getByRole("option", { name: "cart" }).click();
  await app.keyboard.press("Escape");
  for (const title of ["Lines", "By PromQL", "By SQL"]) await expect(figure(app, title)).toHaveText("35");
  await expectAccessible(app);

  await drag(app, 0.505, 0.995);
  await expect(figure(app, "Lines")).toHaveText("15");
  await expect(figure(app, "By SQL")).toHaveText("15");
  await part(app, "Latest").getByRole("link").first().click();
  await expect(app.getByRole("complementary", { name: "Line details" })).toContainText("line 29");

  await button(part(app, "Histogram"), "Add to dashboard").click();
  await button(app, "Add").click();
  await app.getByRole("link", { name: "Shop" }).click();
  await expect(titles(app)).toHaveText(["Lines", "By PromQL", "By SQL", "Levels", "Latest", "Logs by level"]);
  expect((await server.api("GET", `/projects/${project.id}/dashboards`)).rows).toHaveLength(1);
});

test.describe(() => {
  test.use({ refusals: [409, 422] });

  test("panels are moved and resized, and no one's changes are lost unasked", async ({ app, server, project }) => {
    const { id } = await save(server, project, { name: "Shop", panels: ["A", "B", "C"].map((title) => count(title)) });
    await app.goto(project.url(`dashboards/${id}`));
    const pull = async (grip, x, y) => {
      await grip.hover();
      const box = await grip.boundingBox();
      await app.mouse.down();
      await app.mouse.move(box.x + box.width / 2 + x, box.y + box.height / 2 + y, { steps: 3 });
      await app.mouse.up();
    };
    await pull(button(app, "Move or resize A"), 800, 20);
    await expect(titles(app)).toHaveText(["B", "C", "A"]);
    await pull(app.locator(".panel-corner").first(), 240, 100);
    await button(app, "Move or resize C").focus();
    for (const key of ["ArrowRight", "Shift+ArrowDown", "Shift+ArrowLeft"]) await app.keyboard.press(key);
    await choose(app, "Actions for A", "Remove");
    await button(app, "Undo").click();
    await expect(titles(app)).toHaveText(["B", "A", "C"]);

    await app.getByRole("link", { name: "Logs" }).click();
    await button(app.getByRole("dialog", { name: "Leave without saving?" }), "Cancel").click();
    await server.api("POST", `/projects/${project.id}/dashboards/${id}/panels`, count("Theirs"));
    await button(app, "Save").click();
    await expect(app.getByRole("alert")).toContainText("saved this dashboard while you were changing it");
    expect((await stored(server, project, id)).panels).toHaveLength(4);
    await button(app, "Overwrite theirs").click();
    await expect(app.getByText("Dashboard saved")).toBeVisible();
    const { panels } = await stored(server, project, id);
    expect(panels.map(({ title, width, height }) => `${title} ${width}x${height}`)).toEqual([
      "B 5x4",
      "A 3x2",
      "C 2x3",
    ]);

    await button(app, "Edit A").click();
    await expect(figure(app.getByRole("dialog"), "A")).toHaveText("0");
    await expectAccessible(app);
    await field(app, "Search").fill("service:$servce");
    await field(app, "Title").focus();
    await button(app, "Apply").click();
    await app.keyboard.press("Control+s");
    await expect(app.getByRole("alert")).toContainText("In “A”: $servce is not a variable of this dashboard");
  });
});

test("a built-in dashboard is copied, exported and imported, and refreshes by itself", async ({
  app,
  server,
  project,
}) => {
  await app.clock.install();
  await project.store({ message: "one", level: "error", service: "cart" });
  await app.goto(project.url("dashboards/logs", { refresh: "10s", to: "now" }));
  await expect(figure(app, "Share of errors")).toHaveText("100%");
  await expect(part(app, "Services").getByRole("row").last()).toHaveText("cart1100%0%");
  await project.store({ message: "two", service: "cart" });
  await app.clock.runFor(10_000);
  await expect(figure(app, "Share of errors")).toHaveText("50%");

  await choose(app, "Dashboard actions", "Save a copy");
  await button(app, "Save").click();
  await expect(app.getByRole("heading", { level: 1 })).toHaveText("Logs (copy)");
  const [file] = await Promise.all([app.waitForEvent("download"), choose(app, "Dashboard actions", "Export as JSON")]);
  const exported = readFileSync(await file.path(), "utf8");

  await app.goto(project.url("dashboards"));
  await button(app, "Import").click();
  await field(app, "Or its JSON").fill('{"schemaVersion": 39, "panels": []}');
  await button(app.getByRole("dialog"), "Import").click();
  await expect(app.getByRole("alert")).toContainText("Grafana");
  await app
    .getByLabel("File", { exact: true })
    .setInputFiles({ name: "a.json", mimeType: "", buffer: Buffer.from(`\uFEFF${exported}`) });
  await field(app, "Name").fill("Again");
  await button(app.getByRole("dialog"), "Import").click();
  await expect(app.getByRole("heading", { level: 1 })).toHaveText("Again");
  const again = await stored(server, project, /dashboards\/(\d+)/.exec(app.url())[1]);
  expect(again).toMatchObject({ ...JSON.parse(exported), name: "Again" });
});

test("the charts of an issue take only its own errors to a dashboard", async ({ app, server, project }) => {
  const { store } = await newSender(server, project);
  const issues = await store(plain("Ours", 2), plain("Ours", 3), plain("Other", 2));
  const { id } = await save(server, project, { name: "Shop" });
  const add = async (scope) => {
    await button(scope, "Add to dashboard").click();
    await button(app, "Add").click();
    await expect(app.getByRole("link", { name: "Shop", exact: true })).toBeVisible();
    await app.keyboard.press("Escape");
  };
  const ours = `issues/${issues.find(({ count }) => count === 2).id}`;
  await app.goto(project.url(ours));
  await add(part(app, "Figures"));
  await app.goto(project.url(ours, { tab: "events", view: "chart" }));
  await add(part(app, "Histogram"));
  await add(app.locator(".controls"));

  const { panels } = await stored(server, project, id);
  const counted = ({ queries: [{ q = "" }] }) =>
    server.api("GET", `/projects/${project.id}/errors/stats?${new URLSearchParams({ q })}`);
  expect((await Promise.all(panels.map(counted))).map(({ rows }) => rows[0].values.count)).toEqual([2, 2, 2]);
});

test("a viewer of one service gets its figures alone, on a phone", async ({ page, server, project }) => {
  const range = await storeLines(project);
  const panels = [
    count("Lines"),
    count("Slow", { agg: "p95(took_ms)" }),
    ...times(30, () => ({ title: "Gap", type: "text" })),
    count("Far", { q: "far" }),
  ];
  const { id } = await save(server, project, { name: "Shop", panels });
  const invitation = { email: `viewer${project.id}@example.com`, role: "viewer", services: ["cart"] };
  const { link } = await server.api("POST", "/invitations", invitation);
  await redeem(page.request, link, { name: "Viewer", password: "a long enough password" });
  const asked = [];
  page.on("request", (request) => asked.push(request.url()));
  await page.setViewportSize({ width: 375, height: 700 });
  await page.goto(project.url(`dashboards/${id}`, range));
  await expect(figure(page, "Lines")).toHaveText("30");
  await expect(figure(page, "Slow")).toHaveText("250 ms");
  await expect(button(page, "Add panel")).toHaveCount(0);
  await expectAccessible(page);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  expect(asked.filter((url) => url.includes("q=far"))).toEqual([]);
  await part(page, "Far").scrollIntoViewIfNeeded();
  await expect(figure(page, "Far")).toHaveText("0");
});
