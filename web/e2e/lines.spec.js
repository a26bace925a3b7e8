import { text } from "node:stream/consumers";
import {
  ago,
  button,
  details,
  expect,
  lines,
  messages,
  minute,
  pastHour,
  searchBar,
  test,
  times,
  total,
} from "./fixtures.js";

test("markup in a line stays text everywhere", async ({ app, project }) => {
  const markup = `<img src=x onerror="window.ran=1"><script>window.ran=1</script><a href="javascript:1">x</a>`;
  await project.store({ message: `\x1b[31m${markup}\x1b[0m`, service: markup, level: "<b>", [markup]: markup });
  await app.goto(project.url("logs", { by: "service" }));
  const planted = app.locator("img[src=x], body script, a[href^=javascript]");

  await expect(messages(app)).toHaveText([markup]);
  await lines(app).click();
  await expect(details(app).getByRole("region", { name: "Attributes" })).toContainText(markup + markup);
  for (const tab of ["Lines around", "JSON", "Patterns", "Chart"]) {
    await app.getByRole("tab", { name: tab }).click();
    await expect(app.getByRole("tabpanel", { name: tab })).toContainText(/<script>window\.ran=.<\/script>/);
    await expect(planted).toHaveCount(0);
  }
  await searchBar(app).pressSequentially("service:");
  await app.getByRole("listbox").getByRole("option").click();
  await searchBar(app).press("Enter");
  await expect(app).toHaveURL(/q=service:/);
  await expect(total(app)).toHaveText("1 line");
  await expect(planted).toHaveCount(0);
  expect(await app.evaluate(() => window.ran)).toBeUndefined();
});

test("integers past 2^53 are shown and filtered exactly", async ({ app, project }) => {
  await project.store('{"message":"even","order":9007199254740992}', '{"message":"odd","order":9007199254740993}');
  await app.goto(project.url("logs", { columns: "order,message" }));
  await expect(lines(app)).toHaveText([/9007199254740993odd/, /9007199254740992even/]);
  await messages(app).first().click();
  await button(details(app), "9007199254740993").click();
  await app.getByRole("menuitem", { name: "Filter by this value" }).click();
  await expect(messages(app)).toHaveText(["odd"]);
  await app.getByRole("tab", { name: "JSON" }).click();
  await expect(details(app)).toContainText('"order": 9007199254740993');
});

test("the list pages to the end, and renders only what is in sight", async ({ app, project }) => {
  const time = ago(minute);
  await project.store(...times(2500, (n) => ({ time, message: `line ${n}` })));
  await app.goto(project.url());
  await expect(messages(app).first()).toHaveText("line 2499");
  await lines(app).first().hover();
  await expect(async () => {
    await app.mouse.wheel(0, 20_000);
    await expect(messages(app).last()).toHaveText("line 0", { timeout: 200 });
  }).toPass({ intervals: [0] });
  await expect(app.getByText("That is all: 2,500 lines.")).toBeVisible();
  expect(await lines(app).count()).toBeLessThan(70);

  await button(app, "time").click();
  await expect(messages(app).first()).toHaveText("line 0");
});

test("j and k walk the lines, and one shows its neighbours and its trace", async ({ app, project }) => {
  const trace_id = "4bf92f3577b34da6a3ce929d0e0e4736";
  const said = [
    ["a", "before"],
    ["b", "elsewhere", trace_id],
    ["a", "failed twice"],
    ["a", "failed", trace_id],
    ["a", "after"],
  ];
  await project.store(...said.map(([host, message, trace_id]) => ({ "host.name": host, message, trace_id })));
  await app.goto(project.url("logs", { q: "failed" }));
  await expect(lines(app)).toHaveCount(2);

  for (const [key, message] of [
    ["j", "failed"],
    ["j", "failed twice"],
    ["k", "failed"],
  ]) {
    await app.keyboard.press(key);
    await expect(details(app).locator(".message")).toHaveText(message);
  }
  await app.getByRole("tab", { name: "Lines around" }).click();
  const around = app.getByRole("list", { name: "Lines around this one" }).getByRole("button");
  await expect(around).toHaveText([/before$/, /failed twice$/, /failed$/, /after$/]);
  await app.getByLabel("Which lines").selectOption("All lines");
  await expect(around).toHaveCount(5);

  await app.getByRole("tab", { name: "Fields" }).click();
  await button(app, "Lines of this trace").click();
  await expect(messages(app)).toHaveText(["elsewhere", "failed"]);
  await app.keyboard.press("Escape");
  await expect(details(app)).toHaveCount(0);
});

test("colours show, and a stack trace folds its libraries", async ({ app, project }) => {
  const frames = times(4, (n) => `\tat org.springframework.Web.step${n}(Web.java:1)`);
  await project.store({
    message: ["\x1b[32mgreen\x1b[0m plain", "\tat shop.Pay.run(Pay.java:7)", ...frames].join("\n"),
  });
  await app.goto(project.url());
  await expect(messages(app)).toHaveText(["green plain+5 lines"]);
  await expect(lines(app).getByText("green", { exact: true })).toHaveCSS("color", /^oklch\(0\.46 /);
  await lines(app).click();
  await expect(details(app).getByText("shop.Pay.run")).toBeVisible();
  await expect(details(app).locator("details")).not.toHaveAttribute("open");
  await details(app).getByText("4 lines in libraries").click();
  await expect(details(app).locator("details")).toHaveAttribute("open");
});

test("a message of 200,000 lines opens whole", async ({ app, project }) => {
  await project.store({ message: `${"x\n".repeat(200_000)}the end` });
  await app.goto(project.url());
  await lines(app).click();
  await button(app, /^Show all/).click();
  await expect(details(app).locator(".message p").last()).toContainText("the end");
});

test("a value whose name means another field is not offered as a filter", async ({ app, project, server }) => {
  const attributes = [{ key: "level", value: { stringValue: "gold" } }];
  await app.request.post(`${server.url}/v1/logs`, {
    headers: { Authorization: `Bearer ${project.key}` },
    data: { resourceLogs: [{ scopeLogs: [{ logRecords: [{ severityNumber: 9, attributes }] }] }] },
  });
  await expect.poll(async () => (await server.api("GET", `/projects/${project.id}/logs`)).rows).toHaveLength(1);
  await app.goto(project.url());
  await lines(app).click();
  await button(details(app), "gold").click();
  await expect(app.getByRole("menuitem")).toHaveText(["Copy the value"]);
});

test("a cell's filter buttons come beside the mouse, so that a click there still opens the line", async ({
  app,
  project,
}) => {
  await project.store({ message: "one", service: "cart" });
  await app.goto(project.url());
  const cell = lines(app).getByRole("cell", { name: "cart" });
  const excluding = button(cell, "Exclude this value");
  await cell.hover({ position: { x: 1, y: 12 } });
  const { x, y } = await excluding.boundingBox();
  await lines(app).getByRole("cell").first().hover();
  await expect(excluding).toBeHidden();

  await app.mouse.move(x + 10, y + 10);
  await expect(excluding).toBeVisible();
  await app.mouse.down();
  await app.mouse.up();
  await expect(details(app)).toBeVisible();
  await expect(searchBar(app)).toHaveValue("");

  await cell.hover({ position: { x: 1, y: 12 } });
  await excluding.click();
  await expect(searchBar(app)).toHaveValue("-service:cart");
});

test("an address shows its line, whatever else in it makes no sense", async ({ app, project }) => {
  await project.store(...times(90, (n) => ({ message: `line ${n}` })));
  await app.goto(project.url("logs", { view: "nowhere", sort: "a b", columns: "time" }));
  await expect(messages(app).first()).toHaveText("line 89");
  for (let n = 0; n < 80; n++) await app.keyboard.press("j");
  await expect(details(app).locator(".message")).toHaveText("line 10");
  await app.reload();
  await expect(messages(app).getByText("line 10")).toBeInViewport();
});

test("refreshing a fixed range finds lines that came late", async ({ app, project }) => {
  const { at, range } = pastHour();
  await project.store({ time: at(1), message: "prompt" });
  await app.goto(project.url("logs", range));
  await expect(total(app)).toHaveText("1 line");
  await project.store({ time: at(2), message: "late" });
  await button(app, "Refresh").click();
  await expect(messages(app)).toHaveText(["late", "prompt"]);
  await expect(total(app)).toHaveText("2 lines");
});

test("an export has the search's lines, and no formula", async ({ app, project }) => {
  await project.store({ message: "=1+1", service: "cart", amount: -5 }, { message: "other", service: "payments" });
  await app.goto(project.url("logs", { q: "service:cart", columns: "amount,message" }));
  const download = async (format) => {
    await button(app, "Export").click();
    await app.getByLabel("Format").selectOption(format);
    const [file] = await Promise.all([app.waitForEvent("download"), button(app, "Download").click()]);
    return (await text(await file.createReadStream())).trim().split(/\r?\n/);
  };
  expect(await download("CSV, with the columns shown")).toEqual([
    '"time","amount","message"',
    expect.stringMatching(/Z,-5,"'=1\+1"$/),
  ]);
  expect((await download("JSON lines")).map((line) => JSON.parse(line))).toMatchObject([{ message: "=1+1" }]);
});

test.describe(() => {
  test.use({ refusals: [429] });

  test("a failed read says why, and can be tried again", async ({ app, project, server }) => {
    await project.store({ message: "kept" });
    await server.api("PUT", `/projects/${project.id}/limits`, { reads_per_minute: 1 });
    await server.api("GET", `/projects/${project.id}/logs`);
    await app.goto(project.url());
    const alert = app.getByRole("tabpanel").getByRole("alert");
    await expect(alert).toContainText("1 reads a minute");
    await server.api("PUT", `/projects/${project.id}/limits`, { reads_per_minute: 0 });
    await button(alert, "Try again").click();
    await expect(messages(app)).toHaveText(["kept"]);
    await expect(total(app)).toHaveText("1 line");
  });
});
