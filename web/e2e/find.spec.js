import { randomBytes } from "node:crypto";
import { ago, button, details, expect, lines, messages, minute, redeem, test } from "./fixtures.js";

const order = "A0012345";
const idBox = (page) => page.getByRole("banner").getByRole("textbox", { name: "Find any id" });
const fields = (page, signal) => page.getByRole("table", { name: `Fields of ${signal}` }).locator("tbody tr");

/** An order that was placed in one trace, days before any range that a page starts with. */
async function placeOrder(server, project) {
  const [trace, span, age] = [randomBytes(16).toString("hex"), "00f067aa0ba902b7", 5 * 24 * 60 * minute];
  const time = `${Date.now() - age}000000`;
  const text = (key, stringValue) => ({ key, value: { stringValue } });
  const spans = [
    {
      traceId: trace,
      spanId: span,
      name: "POST /orders",
      startTimeUnixNano: time,
      endTimeUnixNano: time,
      attributes: [text("order.id", order)],
    },
  ];
  await fetch(`${server.url}/v1/traces`, {
    method: "POST",
    headers: { Authorization: `Bearer ${project.key}`, "Content-Type": "application/json" },
    body: JSON.stringify({
      resourceSpans: [{ resource: { attributes: [text("service.name", "cart")] }, scopeSpans: [{ spans }] }],
    }),
  });
  await project.store(
    { time: ago(age), service: "cart", message: `placed <b>${order}</b>`, trace_id: trace },
    { service: "billing", message: "invoiced", reference: order, attempt: "first" },
  );
  await expect.poll(async () => (await server.api("GET", `/projects/${project.id}/spans`)).rows).toHaveLength(1);
  return { trace, span };
}

test("an id leads to its rows, and a trace's to the trace", async ({ app, project, server }) => {
  const { trace, span } = await placeOrder(server, project);
  await app.goto(project.url());
  await lines(app).first().click();
  await button(details(app), "first").click();
  await expect(app.getByRole("menuitem", { name: "Copy the value" })).toBeVisible();
  await expect(app.getByRole("menuitem", { name: "Find everywhere" })).toHaveCount(0);
  await app.keyboard.press("Escape");
  await button(details(app), order).click();
  await app.getByRole("menuitem", { name: "Find everywhere" }).click();

  await expect(fields(app, "logs")).toHaveText([/^message.*1 line$/, /^reference.*1 line$/]);
  await expect(fields(app, "spans")).toHaveText([/^order\.id.*1 span$/]);
  await expect(app.getByRole("list", { name: "Latest lines" }).getByRole("link")).toHaveText([
    /invoiced/,
    /placed <b>/,
  ]);
  await expect(app.getByRole("table", { name: "Traces" }).getByRole("link")).toHaveText([trace]);
  await fields(app, "logs").first().getByRole("link").click();
  await expect(messages(app)).toHaveText([`placed <b>${order}</b>`]);

  await app.keyboard.press("i");
  await expect(idBox(app)).toBeFocused();
  await idBox(app).fill(` "${trace.toUpperCase()}" `);
  await idBox(app).press("Enter");
  await expect(app).toHaveURL(new RegExp(`/traces/${trace}$`));
  await app.goBack();
  await expect(messages(app)).toHaveCount(1);

  await app.keyboard.press("ControlOrMeta+k");
  await app.getByRole("dialog").getByRole("combobox").fill(`traceparent: 00-${trace}-${span}-01`);
  await app.keyboard.press("Enter");
  await expect(app).toHaveURL(new RegExp(`/traces/${trace}\\?span=${span}$`));

  await app.goto(project.url("find", { id: trace, everywhere: "1" }));
  await expect(fields(app, "spans")).toHaveText([/^trace_id/]);
  await idBox(app).fill("B0012345");
  await idBox(app).press("Enter");
  await expect(app.getByRole("heading", { name: "Not found" })).toBeVisible();
});

test("a search that ran out of time says so, and can go on", async ({ app, project, server }) => {
  await placeOrder(server, project);
  const stopped = ago(60 * minute);
  await app.route(/\/find\?id=\w+$/, async (route) => {
    if (route.request().isNavigationRequest()) return route.continue();
    const finds = await server.api("GET", `/projects/${project.id}/find?id=${order}&from=${stopped}`);
    const signals = finds.signals.map((signal) => ({ ...signal, complete: false, scanned_from: stopped }));
    await route.fulfill({ json: { ...finds, signals } });
  });
  await app.goto(project.url("find", { id: order }));
  await app.getByRole("link", { name: "Search further back" }).click();
  await expect(app.getByText("This is only what came before")).toBeVisible();
  await expect(fields(app, "logs")).toHaveText([/^message/]);
});

test("a restricted member finds an id only in their services", async ({ page, project, server }) => {
  const { trace } = await placeOrder(server, project);
  const email = `billing${project.id}@example.com`;
  const { link } = await server.api("POST", "/invitations", { email, role: "viewer", services: ["billing"] });
  await redeem(page.request, link, { name: "Billing", password: "another long password" });
  await page.goto(project.url("find", { id: order }));
  await expect(page.getByRole("list", { name: "Latest lines" }).getByRole("link")).toHaveText([/invoiced/]);
  await expect(page.locator(".skeleton")).toHaveCount(0);
  await expect(page.getByRole("main").getByRole("table")).toHaveCount(1);
  await page.goto(project.url("find", { id: trace }));
  await expect(page.getByText("in the services that you see (billing)")).toBeVisible();
});
