import { execSync } from "node:child_process";
import { button, expect, messages, part, test } from "./fixtures.js";
import { correlationId, storeActivity, troubled } from "./support.js";
import { checkout, newTrace } from "./traces.js";

const rows = (page, name) => page.getByRole("table", { name, exact: true }).locator("tbody tr");
const link = (scope, name) => scope.getByRole("link", { name, exact: typeof name === "string" });

test("from the most troubled customer to the logs, trace and issue of a failure", async ({ app, project, server }) => {
  const trace = newTrace(server, project);
  await Promise.all([
    storeActivity(server, project),
    trace.store(checkout),
    project.store(
      trace.line(10, 1, { message: "checkout began", correlation_id: correlationId }),
      trace.line(630, 6, { message: "the bank said no" }),
      { message: "another request", correlation_id: "req_99999999" },
    ),
  ]);
  await expect.poll(async () => (await server.api("GET", `/projects/${project.id}/issues`)).rows).toHaveLength(1);

  await app.goto(project.url("customers"));
  await expect(rows(app, "Customers")).toHaveText([
    /^Failing.*production1103/,
    /^Degradedacme0103/,
    /^Healthycalm0003/,
  ]);
  await app.getByRole("searchbox", { name: "Filter customers" }).fill("r&d");
  await expect(rows(app, "Customers")).toHaveCount(1);
  await link(app, troubled).click();

  const events = part(app, "Recent activity").getByRole("listitem");
  await expect(events).toHaveText([/Not charged/, /Too slow/]);
  await app.getByRole("switch").click();
  await expect(events).toHaveText([/Not charged/, /Too slow/, /Delivered/]);

  await button(events.first(), "Investigate").click();
  await expect(part(app, "Logs").getByRole("listitem")).toHaveText([/checkout began/, /the bank said no/]);
  await link(part(app, "Issues"), /PaymentError/).click();
  await expect(app.getByRole("heading", { level: 1 })).toContainText("PaymentError");
  await app.goBack();
  await link(part(app, "Traces"), /POST \/checkout/).click();
  await expect(app).toHaveURL(new RegExp(`/traces/${trace.id}`));
  await app.goBack();
  await link(app, "Open in Logs").click();
  await expect(messages(app)).toHaveText(["checkout began", "the bank said no"]);
  await app.goBack();

  await link(app, "All their events").click();
  await expect(rows(app, "events")).toHaveText([/error.*Not charged/, /warn.*Too slow/, /info.*Delivered/]);
  await app.goto(project.url("find", { id: correlationId }));
  await expect(part(app, "Customer activity")).toContainText("Not charged");
});

test("the settings and the snippets lead to a customer's own view", async ({ app, project, server }) => {
  const dialog = app.getByRole("dialog");
  const settings = () => server.api("GET", `/projects/${project.id}/activity/settings`);
  await storeActivity(server, project);

  await app.goto(project.url("settings/context"));
  await button(app, "Allow table").click();
  await button(dialog, "Allow").click();
  await expect(rows(app, "Context that customers see")).toHaveText([/^table/]);
  await expect(rows(app, "Keys that were dropped")).toHaveCount(0);

  await link(app, "Failure categories").click();
  await button(app, "Edit table_missing").click();
  await dialog.getByLabel("What to do").fill("Run our installer.");
  await button(dialog, "Save").click();

  await link(app, "Customer's page").click();
  await app.getByLabel("Product's name").fill("Parcels");
  const buffer = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>');
  await app.getByLabel("Logo", { exact: true }).setInputFiles({ name: "logo.svg", mimeType: "image/svg+xml", buffer });
  await button(app, "Save").click();
  await expect(app.getByRole("img", { name: "The logo" })).toBeVisible();
  await button(app, "New origin").click();
  await dialog.getByLabel("Origin", { exact: true }).fill("https://App.example.com/");
  await button(dialog, "Allow").click();
  await expect.poll(settings).toMatchObject({ brand: { name: "Parcels" }, embed_origins: ["https://app.example.com"] });
  await button(app, "New credential").click();
  await dialog.getByLabel("Name").fill("backend");
  await button(dialog, "Create").click();
  const credential = await dialog.locator("pre").textContent();

  await app.goto(project.url("setup", { send: "activity" }));
  const snippet = app.getByRole("figure").locator("pre");
  const run = async (standIn, secret) =>
    JSON.parse(execSync((await snippet.textContent()).replace(standIn, secret), { stdio: "pipe" }));
  expect(await run("YOUR_INGEST_KEY", project.key)).toMatchObject({ accepted: 1 });
  await app.getByRole("tab", { name: "Mint a token" }).click();
  const { token } = await run("YOUR_MINTING_CREDENTIAL", credential);
  const own = await fetch(`${server.url}/customer/v1/activity`, { headers: { Authorization: `Bearer ${token}` } });
  expect((await own.json()).rows.at(-1).explanation.next_step).toBe("Run our installer.");
});
