import { execSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { declined, newId, newSender, plain } from "./errors.js";
import { button, expect, messages, part, redeem, searchIn, tab, test, times } from "./fixtures.js";
import { checkout, newTrace, spanId } from "./traces.js";

const rows = (page) => page.getByRole("table", { name: "Issues" }).locator("tbody tr");
const names = (page) => rows(page).locator("a b");

test("an empty page has a snippet that fills it", async ({ app, project, server }) => {
  await app.goto(project.url());
  await app.getByRole("navigation").getByRole("link", { name: "Issues" }).click();
  const snippet = app.getByRole("figure", { name: "the snippet" });
  await expect(snippet).toContainText(/sentry_key=[0-9a-f]{32}/);
  execSync(await snippet.innerText(), { stdio: "pipe" });
  await expect(app.getByText("It works: 1 record received.")).toBeVisible();
  await expect.poll(async () => (await server.api("GET", `/projects/${project.id}/issues`)).rows).toHaveLength(1);
  await button(app, "Show the errors").click();
  await expect(names(app)).toHaveText(["Greeting"]);

  await app.goto(project.url("setup", { send: "errors" }));
  await tab(app, "Python").click();
  const [, dsn] = /dsn="(http[^"]+)"/.exec(await snippet.filter({ hasText: 'dsn="http' }).innerText());
  await app.goto(project.url("settings/errors"));
  await expect(app.getByRole("table", { name: "DSNs" }).getByRole("code")).toHaveText([dsn]);
  await button(app, `Revoke ${project.name}`).click();
  await button(app, "Revoke").click();
  await expect(app.getByText("There is no DSN.")).toBeVisible();

  await app.getByRole("link", { name: "Retention" }).click();
  await app.getByLabel("Days of errors").fill("90");
  await button(part(app, "Retention"), "Save").click();
  await expect.poll(() => server.api("GET", `/projects/${project.id}/retention`)).toMatchObject({ errors_days: 90 });
});

test("the list is searched, sorted and paged", async ({ app, project, server }) => {
  const { store } = await newSender(server, project);
  const old = times(52, (n) => plain("Old", 100 + n, { fingerprint: [`old ${n}`] }));
  await store(...old, declined(9), declined(8, { user: { id: "bo" } }), plain("Staged", 1, { environment: "staging" }));
  await app.goto(project.url("issues"));
  await expect(rows(app)).toHaveCount(50);
  await button(app, "Show more").click();
  await expect(rows(app)).toHaveCount(54);
  await expect(names(app).first()).toHaveText("Staged");

  await button(app, "Events").click();
  const top = rows(app).first();
  await expect(top.getByRole("link")).toHaveText(/^PaymentError card <b>declined<\/b>NewUnhandled.*checkout.*charge/);
  await expect(top.locator(".figure")).toHaveText(["2", "2"]);
  await expect(top.getByRole("img", { name: "2 events" })).toBeVisible();

  await searchIn(app, "Search issues", "region:eu");
  await expect(names(app)).toHaveText(["PaymentError"]);
  await searchIn(app, "Search issues", "absent");
  await button(app, "Clear the search").last().click();
  await button(app, /^Environment/).click();
  await app.getByRole("option", { name: /^staging/ }).click();
  await app.reload();
  await expect(names(app)).toHaveText(["Staged"]);
});

test("issues are triaged from the keyboard, and a regression comes back", async ({ app, project, server }) => {
  const { store } = await newSender(server, project);
  await store(...["A", "B", "C", "D", "E"].map((type, n) => plain(type, n + 1, { release: "1.0" })));
  await app.goto(project.url("issues"));
  const press = async (keys, left) => {
    for (const key of keys) await app.keyboard.press(key);
    await expect(names(app)).toHaveText([...left]);
  };
  await press("", "ABCDE");
  await press("jje", "ACDE");
  await press("m", "ADE");
  await press("xjx", "ADE");
  await app.keyboard.press("M");
  await button(app.getByRole("dialog"), "Merge").click();
  await press("", "AE");
  await expect(rows(app).locator("[data-title=Events]")).toHaveText(["1", "2"]);

  await app.getByRole("checkbox", { name: "Select all" }).check();
  await button(app, "Assign").click();
  await app.getByRole("option", { name: /^Admin/ }).click();
  await expect(rows(app).locator(".assignee")).toHaveText(["Admin", "Admin"]);
  await rows(app).last().getByRole("checkbox").check();
  await button(app, "Resolve in the next release").click();
  await press("", "A");

  await store(plain("B"), plain("E", 0, { release: "1.0" }));
  await press("r", "BA");
  await expect(rows(app).first()).toContainText("Regressed");
  await button(app, "Mine").click();
  await press("", "A");
  await tab(app, "Resolved").click();
  await expect(rows(app)).toHaveText([/^E .*Resolved after 1\.0/]);
  await press("ju", "");
  await tab(app, "Unresolved").click();
  await press("", "EA");
  await app.keyboard.press("j");
  await app.keyboard.press("Enter");
  await expect(part(app, "Activity").getByRole("listitem")).toHaveText([
    /^Admin reopened it/,
    /^Admin resolved it in the release after 1\.0/,
    /^Admin assigned it to Admin/,
    /^Admin merged #\d+ D: it broke into it/,
    /^First seen in 1\.0/,
  ]);
  await app.goBack();
  await expect(rows(app).first().getByRole("link")).toBeFocused();
});

test("an issue shows all of an event, and its other events", async ({ app, project, server }) => {
  const { store } = await newSender(server, project);
  const earlier = declined(30, { release: "1.3.0", tags: { region: "us" }, extra: { attempt: 1 } });
  const [{ id }] = await store(earlier, declined(20, { extra: { attempt: 2 } }), declined(10));
  await app.goto(project.url(`issues/${id}`));
  await expect(app.getByRole("heading", { level: 1 })).toHaveText("PaymentError card <b>declined</b>");
  await expect(part(app, "Figures").getByRole("definition")).toHaveText(["3", "1", /1\.3\.0$/, /1\.4\.0$/]);

  await expect(app.getByRole("list", { name: "Highlights" })).toHaveText(/ada@example\.com.*1\.4\.0.*production/);

  const stack = part(app, "Stack trace");
  await expect(stack.getByRole("heading", { level: 3 })).toHaveText([
    "PaymentError",
    "Variables",
    "Caused by TimeoutError",
  ]);
  await expect(stack.locator(".call b")).toHaveText(["charge", "pay", "ask"]);
  await expect(stack.locator(".source [aria-current]")).toHaveText([/^41 +raise PaymentError/]);
  await expect(stack.getByRole("definition")).toHaveText(['{"total":1250}', "javascript:alert(1)"]);
  await expect(stack.getByRole("link")).toHaveCount(0);
  await button(stack, /^2 library frames/).click();
  await expect(stack.locator(".call b")).toHaveText(["charge", "pay", "get_response", "inner", "ask"]);
  await stack.getByLabel("Raw").click();
  await expect(stack.getByRole("figure")).toContainText("Caused by: TimeoutError: no answer at ask (shop/bank.py:7)");

  await expect(part(app, "Breadcrumbs").getByRole("listitem")).toHaveText([/POST \/charges/, /SELECT \* FROM orders/]);
  await expect(part(app, "Request").getByRole("link")).toHaveAttribute("href", "https://shop.example/pay");
  await expect(part(app, "Request").getByRole("term")).toHaveText(["step", "Accept"]);
  await expect(part(app, "Contexts")).toContainText(/ada@example\.com.*CPython/);
  await expect(part(app, "Grouping").getByRole("listitem").filter({ hasText: "frame" })).toContainText([/charge/]);

  const attempt = part(app, "Extra data").getByRole("definition");
  for (const [key, shown] of ["j2", "j1", "k2"]) {
    await app.keyboard.press(key);
    await expect(attempt).toHaveText(shown);
  }
  await app.keyboard.press("c");
  await app.keyboard.type("see <i>here</i>");
  await app.keyboard.press("Control+Enter");
  await expect(part(app, "Activity").getByRole("paragraph")).toHaveText("see <i>here</i>");
  await button(app, "Resolve").click();
  await expect(button(app, "Reopen")).toBeVisible();

  await store(plain("Other", 1, { tags: { region: "us" } }));
  await button(part(app, "Tag values"), /^region eu 67%/).click();
  await app.getByRole("list", { name: "Values of region" }).getByRole("link", { name: /^us/ }).click();
  const events = app.getByRole("table", { name: "errors" }).locator("tbody tr");
  await expect(events).toHaveText([/1\.3\.0/]);
  await searchIn(app, "Search its events", "release:1.4.0 OR region:us");
  await expect(events).toHaveCount(3);
  await events.last().getByRole("link").click();
  await expect(attempt).toHaveText("1");
});

test("a minified stack says why it has no source map", async ({ app, project, server }) => {
  const [abs_path, debug_id] = ["https://shop.example/app.js", "da6d2254-ceb1-5010-9cad-162ecbcc45aa"];
  const [{ id }] = await (await newSender(server, project)).store({
    platform: "javascript",
    exception: { values: [{ type: "TypeError", stacktrace: { frames: [{ abs_path, lineno: 1, colno: 900 }] } }] },
    debug_meta: { images: [{ type: "sourcemap", code_file: abs_path, debug_id }] },
  });
  await app.goto(project.url(`issues/${id}`));
  await button(app, "Source maps were not applied to 1 file").click();
  await expect(part(app, "Stack trace")).toContainText(`${abs_path}: no source map with the debug id ${debug_id}`);
});

test("an error, its trace and its logs lead to each other", async ({ app, project, server }) => {
  const trace = newTrace(server, project);
  const traced = declined(10, { contexts: { trace: { trace_id: trace.id, span_id: spanId(6) } } });
  const lone = declined(20, { contexts: { trace: { trace_id: newId(), span_id: spanId(1) } } });
  await (await newSender(server, project)).store(traced, lone);
  const nearby = { time: lone.timestamp, service: "checkout", environment: "production", message: "nearby" };
  await Promise.all([trace.store(checkout), project.store(trace.line(30, 3, { message: "of the trace" }), nearby)]);

  await app.goto(trace.url());
  await part(app, "Issues").getByRole("link", { name: "PaymentError: card <b>declined</b>" }).click();
  await expect(app).toHaveURL(new RegExp(`/issues/\\d+\\?event=${traced.event_id}`));
  await app.getByRole("link", { name: "Trace", exact: true }).click();
  await expect(app).toHaveURL(trace.url({ span: spanId(6) }));
  await app.goBack();
  await app.getByRole("link", { name: "Logs of the trace" }).click();
  await expect(messages(app)).toHaveText(["of the trace"]);

  await searchIn(app, "Find any id", lone.event_id);
  await app.getByRole("link", { name: "Logs around it" }).click();
  await expect(messages(app)).toHaveText(["nearby"]);
  await searchIn(app, "Find any id", "ada@example.com");
  await app.getByRole("list", { name: "Latest errors" }).getByRole("link").last().click();
  await expect(app).toHaveURL(new RegExp(`event=${lone.event_id}`));

  await app.goto(project.url("service", { service: "checkout" }));
  await app.getByRole("link", { name: "Its issues" }).click();
  await expect(names(app)).toHaveText(["PaymentError"]);
  await app.getByRole("link", { name: "Explore all errors" }).click();
  await expect(app.getByRole("table", { name: "errors" }).locator("tbody tr")).toHaveCount(3);
});

test.describe(() => {
  test.use({ refusals: [404] });

  test("a viewer reads issues, and is offered no action", async ({ page, project, server }) => {
    await (await newSender(server, project)).store(declined(1));
    const invitation = { role: "viewer", email: `${newId()}@example.com` };
    const { link } = await server.api("POST", "/invitations", invitation);
    await redeem(page.request, link, { name: "Viewer", password: "a long enough password" });

    await page.goto(project.url("issues"));
    await expect(rows(page)).toHaveCount(1);
    for (const key of "jxe") await page.keyboard.press(key);
    await expect(page.getByRole("checkbox").or(part(page, "Actions"))).toHaveCount(0);
    await page.keyboard.press("Enter");
    await expect(part(page, "Stack trace")).toBeVisible();
    await expect(page.getByRole("textbox", { name: "Comment" }).or(part(page, "Actions"))).toHaveCount(0);

    await page.goto(`${page.url()}?event=${newId()}`);
    await button(page, "Show the latest").click();
    await expect(part(page, "Stack trace")).toBeVisible();
    await page.goto(project.url("issues/999999"));
    await expect(page.getByRole("heading", { name: "No such issue here" })).toBeVisible();
  });
});

const samples = fileURLToPath(new URL("../../../shared/data", import.meta.url));

const samplesIn = (folder, pattern) =>
  readdirSync(`${samples}/${folder}`, { recursive: true })
    .filter((name) => pattern.test(name))
    .map((name) => readFileSync(`${samples}/${folder}/${name}`, "latin1"));

test("every event of the public samples renders", async ({ app, project, server }) => {
  test.skip(!existsSync(`${samples}/sentry-bugsink`), "the public samples are not beside the repository");
  test.slow();
  const { post, issues } = await newSender(server, project);
  const bodies = samplesIn("sentry-bugsink", /\.json$/);
  const envelopes = samplesIn("sentry-envelopes", /\.(txt|bin)$/).filter((text) => /"type": ?"event"/.test(text));
  // Variants share an id. A new one has the same length, which an envelope's headers count on.
  const unique = (text, id = newId()) => Buffer.from(text.replace(/(?<="event_id": ?")[0-9a-f]{32}/g, id), "latin1");
  await Promise.all(bodies.map((text) => post("store", unique(text))));
  await Promise.all(envelopes.map((text) => post("envelope", unique(text))));
  const counts = async () => (await issues()).reduce((sum, { count }) => sum + count, 0);
  await expect.poll(counts, { timeout: 30_000 }).toBe(bodies.length + envelopes.length);

  await app.goto(project.url("issues"));
  await expect(rows(app).first()).toBeVisible();
  for (const { event_id, title } of (await server.api("GET", `/projects/${project.id}/errors?limit=1000`)).rows) {
    await test.step(title, async () => {
      await searchIn(app, "Find any id", event_id);
      await expect(app.getByTitle("Copy the event's id")).toHaveText(event_id.slice(0, 8));
      await expect(part(app, "Grouping")).toBeVisible();
      // Twice, since folded frames have folds of their own.
      for (const _ of times(2, String))
        await app
          .locator(".event .disclosure[aria-expanded=false]")
          .evaluateAll((folds) => folds.map((fold) => fold.click()));
      await expect(app.getByRole("alert")).toHaveCount(0);
      expect(await app.locator(".issue-details").evaluate((page) => page.scrollWidth - page.clientWidth)).toBe(0);
    });
  }
});
