import { exec } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { admin, button, expect, part, redeem, searchIn, tab } from "./fixtures.js";
import { helpdesk, markup, test } from "./llm.js";
import { spanId } from "./traces.js";

const rows = (page, name) => page.getByRole("table", { name, exact: true }).locator("tbody tr");
const link = (scope, name) => scope.getByRole("link", { name, exact: typeof name === "string" });
const dialog = (page) => page.getByRole("dialog");
const tile = (page, name) => part(page, "Figures").getByRole("button", { name });

async function submit(page, fields, verb = "Save") {
  for (const [label, value] of Object.entries(fields))
    await dialog(page).getByLabel(label, { exact: true }).fill(value);
  await button(dialog(page), verb).click();
  await expect(dialog(page)).toHaveCount(0);
}

test("a provider is saved, and the snippet's call fills the overview", async ({ app, project, server, upstream }) => {
  const api = (path) => server.api("GET", `/projects/${project.id}/llm${path}`);
  await app.goto(project.url("settings/providers"));
  await button(app, "New provider").click();
  await submit(app, { Name: "openai", "Base URL": upstream, "API key": "sk-stored" });
  await expect(rows(app, "Providers")).toHaveText([/^openai.*Stored/]);
  expect((await api("/providers")).rows[0].base_url).toBe(upstream); // or the snippet would leave this machine

  await link(app.getByRole("banner"), "LLM").click();
  const snippet = app.getByRole("figure", { name: "the snippet" });
  await expect(snippet).toContainText(/X-Plimsoll-Key: [a-z]+_\w+/);
  await promisify(exec)(await snippet.innerText(), { env: { PATH: process.env.PATH, OPENAI_API_KEY: "sk-own" } });
  await expect(app.getByText("It works")).toBeVisible();
  await expect.poll(async () => (await api("")).rows).toHaveLength(1);
  await button(app, "Show the LLM calls").click();
  await expect(rows(app, "By model")).toHaveText([/^gpt-5-mini\$0.0026/]);
});

test("the overview adds up what is priced, and an unpriced model gets its price", async ({
  app,
  project,
  server,
  chatbot,
}) => {
  await helpdesk(server, project, chatbot);
  await app.goto(project.url("llm"));
  await expect(tile(app, /^Spend/)).toContainText("$0.04and 1 unpriced call");
  await expect(tile(app, /^Calls/)).toContainText("5$0.013 each");
  await expect(tile(app, /^Error rate/)).toContainText("20%");
  await expect(tile(app, /^Cache hit rate/)).toContainText("40%");
  await expect(rows(app, "By model").filter({ hasText: "house-8b" })).toContainText("house-8bunpriced1");
  await expect(rows(app, "By model").filter({ hasText: "gpt-4o" })).toContainText("gpt-4o–1");
  await expect(part(app, "Most expensive prompts of the week").getByRole("listitem")).toHaveText([
    "support$0.0362 calls, $0.018 each",
    "greeting$0.00361 call, $0.0036 each",
    "moderationunpriced1 call",
  ]);
  await tab(app, "Customer").click();
  await expect(rows(app, "By customer")).toHaveText([/^acme\+1 unpriced\$0.0364\$0.018/, /^=globex\$0.00361/]);

  await button(app, "Monthly costs").click();
  const [download] = await Promise.all([app.waitForEvent("download"), button(app, "Download").click()]);
  expect(readFileSync(await download.path(), "utf8")).toContain('"acme",4,18000,12000,0,1500,0.036,1,');

  await link(app, "Give it a price").click();
  await submit(app, { Input: "1", Output: "10" });
  await expect(rows(app, "Repricings")).toContainText([/1 of 1 call changed, by \+\$0\.015\s*Done/]);
  await app.goBack();
  await expect(tile(app, /^Spend/)).toContainText("$0.055");
  await expect(part(app, "Unpriced calls")).toHaveCount(0);

  await tile(app, /^Cache hit rate/).click();
  await button(app, "Add to dashboard").click();
  await dialog(app).getByLabel("Name of the new dashboard").fill("Caching");
  await button(dialog(app), "Add").click();
  const [answer] = await Promise.all([app.waitForResponse(/\/sql$/), link(dialog(app), "Caching").click()]);
  expect((await answer.json()).rows).toContainEqual([expect.any(String), "acme", 0.4]);
  await expect(part(app, "Cache hit rate by customer")).toContainText("acme");
});

test("a word leads to its call, its conversation and its trace", async ({ app, project, server, chatbot }) => {
  const { id } = await helpdesk(server, project, chatbot);
  await app.goto(project.url("llm/calls"));
  await expect(rows(app, "LLM calls")).toHaveCount(5);
  await searchIn(app, "Search LLM calls", "leeds");
  await expect(rows(app, "LLM calls")).toHaveCount(1);
  await rows(app, "LLM calls").click();
  await expect(part(app, "Messages").locator("mark")).toHaveText(["Leeds", "Leeds"]);
  await expect(part(app, "Messages")).toContainText(markup);
  await expect(part(app, "Messages").locator("img, a, strong")).toHaveCount(0);

  await app.keyboard.press("o");
  await expect(app).toHaveURL(new RegExp(`/llm/calls/${id}`));
  await expect(part(app, "Cost").getByRole("row")).toContainText(["Rate", "Total$0.018"]);
  await expect(part(app, "Cost").getByRole("row", { name: "Cache read" })).toHaveText(/4,000\$0.50 .*\$0.002$/);
  await expect(part(app, "Parameters")).toContainText("temperature0.25");

  await link(app, "Conversation").click();
  const turns = app.getByRole("list", { name: "Calls" });
  await expect(turns.getByRole("heading")).toHaveText(["System", "User", "Assistant", "Assistant"]);
  await expect(turns.getByRole("figure", { name: "Tool track_order" })).toContainText(/"A17".*Result.*"Leeds"/);
  await expect(app.getByRole("main")).toContainText("Cost$0.036Calls2");

  await link(turns, "Trace").first().click();
  await expect(app.getByRole("listitem").filter({ hasText: "2 LLM calls" })).toContainText("$0.036");
  await expect(part(app, "Messages")).toContainText("Where is my kettle?");
  await app.getByText("execute_tool track_order").first().click();
  await button(app, "Show what was said").click();
  await expect(part(app, "Messages")).toContainText("on a van");

  await searchIn(app.getByRole("banner"), "Find any id", id);
  await expect(app.getByRole("heading", { level: 1 })).toHaveText("gpt-4.1");
});

test("a viewer sees costs, and nothing that was said", async ({ page, project, server, chatbot }) => {
  const { id, trace, conversation } = await helpdesk(server, project, chatbot);
  const invited = await server.api("POST", "/invitations", { email: `${randomUUID()}@example.com`, role: "viewer" });
  await redeem(page.request, invited.link, { name: "Viewer", password: admin.password });
  for (const url of [
    project.url(`llm/calls/${id}`),
    project.url("llm/conversation", { id: conversation }),
    trace.url({ span: spanId(2) }),
  ]) {
    await page.goto(url);
    await expect(page.getByRole("main")).toContainText("hidden from viewers");
    await expect(page.getByRole("main")).toContainText("$0.0");
    await expect(page.getByRole("main")).not.toContainText(/kettle|Leeds|A17/);
  }
  await page.goto(project.url("llm"));
  await expect(part(page, "Unpriced calls")).toContainText("An admin can give it a price.");
});

test("a budget, a key's right and the bodies are changed in the settings", async ({ app, project, chatbot }) => {
  await app.goto(project.url("settings/retention"));
  await app.getByLabel("Record the requests and responses").uncheck();
  await button(part(app, "Retention"), "Save").click();
  await expect(app.getByText("Saved")).toBeVisible();
  const { id } = await chatbot.chat({});
  await chatbot.stored();

  await link(app, "Budgets").click();
  await button(app, "New budget").click();
  await submit(app, { "Limit, in US dollars": "0.01" });
  await expect(rows(app, "Budgets")).toContainText(["$0.018 of $0.01 a month Used up"]);
  const refused = await chatbot.chat({});
  expect(refused.body.error.message).toContain("budget");

  await link(app, "Ingest keys").click();
  await app.getByLabel("May spend: helpdesk").click();
  await submit(app, {}, "Stop");
  await expect(app.getByLabel("May spend: helpdesk")).not.toBeChecked();
  expect((await chatbot.chat({})).status).toBe(403);

  await app.goto(project.url(`llm/calls/${id}`));
  await expect(app.getByText("The request and response are turned off.")).toBeVisible();
});
