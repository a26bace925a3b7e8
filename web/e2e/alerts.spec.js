import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { ago, test as base, button, expect, minute, part, times } from "./fixtures.js";

const test = base.extend({
  /** A webhook's receiver, which keeps what it is sent. */
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it
  hook: async ({}, use) => {
    const notices = [];
    const listener = createServer(async (request, response) => {
      notices.push(await json(request));
      response.end();
    });
    await once(listener.listen(0, "127.0.0.1"), "listening");
    await use({ url: `http://127.0.0.1:${listener.address().port}/hook`, notices });
    listener.close().closeAllConnections();
  },
});

test.use({ refusals: [422] });

const field = (scope, name) => scope.getByRole("textbox", { name, exact: true });
const rows = (page, name) => page.getByRole("table", { name, exact: true }).locator("tbody tr");
const failure = (service) => ({ time: ago(2 * minute), service, level: "error", message: "card declined" });

test("an alert is built from a search with a new channel, fires, and is silenced", async ({ app, project, hook }) => {
  await project.store(...times(5, () => failure("<i>cart</i>")), failure("mail"));
  await app.goto(project.url("logs", { q: "level:error", view: "chart", by: "service" }));
  await app.getByRole("link", { name: "Create alert" }).click();
  const dialog = app.getByRole("dialog");

  await test.step("the preview follows the form, and a mistake is shown at its field", async () => {
    await expect(field(app, "Matching")).toHaveValue("level:error");
    await expect(part(app, "Preview")).toContainText("Give a threshold");
    await field(app, "Above").fill("3");
    await app.getByText("More options").click();
    await field(app, "Check every").fill("soon");
    await expect(field(app, "Check every")).toHaveAccessibleDescription(/soon/);
    await field(app, "Check every").fill("2 s");
    await expect(field(app, "Check every")).toBeVisible();
    await field(app, "In the last").fill("10 minutes");
    await expect(part(app, "Preview")).toContainText("It would have fired once.");
    await expect(rows(app, "When it would have fired")).toHaveText([/service=<i>cart<\/i>.*Still firing5$/]);
  });

  await test.step("a channel is made without leaving the form", async () => {
    await button(app, "New channel").click();
    await field(dialog, "Name").fill("on-call");
    await dialog.getByLabel("Kind").selectOption("Webhook");
    await field(dialog, "Address").fill(hook.url);
    await button(dialog, "Save").click();
    await expect(app.getByRole("checkbox", { name: "on-call" })).toBeChecked();
    await field(app, "Name").fill("Declined cards");
    await button(app, "Create alert").click();
  });

  await test.step("it fires for one group", async () => {
    await expect(rows(app, "Groups").first()).toHaveText(/^Firingservice=<i>cart<\/i>5/);
    await expect(rows(app, "Deliveries")).toHaveText([/^Firing.*to on-callDelivered/]);
    await expect(rows(app, "History")).toHaveText([/^Firing/]);
    expect(JSON.stringify(hook.notices)).toContain("Declined cards");
  });

  await test.step("the group is silenced, and the rule edited and paused", async () => {
    await button(app, "Silence service=<i>cart</i>").click();
    await field(dialog, "For").fill("45 min");
    await button(dialog, "Silence").click();
    await expect(rows(app, "Groups").first()).toContainText("Silenced until");
    await app.getByRole("link", { name: "Edit" }).click();
    await field(app, "Above").fill("4");
    await button(app, "Save").click();
    await button(app, "More actions").click();
    await app.getByRole("menuitem", { name: "Pause" }).click();
    await app.getByRole("link", { name: "Rules" }).click();
    await expect(rows(app, "Rules")).toHaveText([/^PausedDeclined cards.*above 4 in 10m, by service.*on-call$/]);
  });

  await test.step("the channel is tested", async () => {
    await app.getByRole("link", { name: "Channels" }).click();
    await button(app, "Test on-call").click();
    await expect(rows(app, "Deliveries").first()).toHaveText(/^Test.*Delivered/);
    expect(JSON.stringify(hook.notices.at(-1))).toContain("is testing this channel");
  });
});

test("every kind of rule is saved as its form shows it", async ({ app, project, server }) => {
  const forms = {
    PromQL: [
      { Query: "up", "Or below": "1", Lasting: "5m" },
      { kind: "promql", promql: "up", below: 1, for: "5m" },
    ],
    Absence: [{ "None for": "15 min" }, { kind: "absence", window: "15m" }],
    Issue: [{ Matching: "service:cart" }, { kind: "issue", q: "service:cart" }],
    "LLM spend": [{ "Above, in dollars": "$20" }, { kind: "spend", above: 20 }],
    SLO: [{ "Objective, in percent": "99.5" }, { kind: "slo", signal: "spans", objective: 99.5 }],
  };
  await app.goto(project.url("alerts"));
  for (const [name, [typed, saved]] of Object.entries(forms)) {
    await app.getByRole("link", { name: "New alert" }).click();
    await app.getByRole("radio", { name }).check();
    for (const [label, text] of Object.entries({ ...typed, Name: name })) await field(app, label).fill(text);
    await button(app, "Create alert").click();
    await app.getByRole("link", { name: "Rules" }).click();
    expect((await server.api("GET", `/projects/${project.id}/alerts`)).rows).toContainEqual(
      expect.objectContaining({ name, ...saved }),
    );
  }
});
