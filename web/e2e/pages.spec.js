import { gzipSync } from "node:zlib";
import { declined, newSender, plain } from "./errors.js";
import { ago, button, expect, expectAccessible, lines, minute, pastHour, searchBar, times } from "./fixtures.js";
import { helpdesk, test } from "./llm.js";
import { storeMetrics } from "./metrics.js";
import { shopHour } from "./shop.js";
import { storeActivity, troubled } from "./support.js";
import { checkout, newTrace, spanId, storeSpans } from "./traces.js";

const looks = {
  "light and wide": { colorScheme: "light" },
  "dark on a phone": { colorScheme: "dark", viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true },
};

const line = (n) => ({
  time: ago((n + 1) * minute),
  service: ["cart", "payments"][n % 2],
  level: ["info", "debug", "warn", "error"][n % 4],
  message: `\x1b[3${n % 8}mrequest\x1b[0m ${n} served\n\tat shop.Cart.add(Cart.java:${n})`,
  shard: n % 4,
});

for (const [name, look] of Object.entries(looks)) {
  test.describe(name, () => {
    test.use(look);

    test("every page is accessible and fits the screen", async ({ app, project, server, chatbot }) => {
      test.slow();
      await project.store(...times(110, line));
      const check = (step) =>
        test.step(step, async () => {
          await expectAccessible(app);
          const overflow = (element) => element.scrollWidth - element.clientWidth;
          expect(await app.locator("html").evaluate(overflow)).toBe(0);
          expect(await app.getByRole("main", { includeHidden: true }).evaluate(overflow)).toBe(0);
        });
      const visit = async (url) => {
        await app.goto(url);
        await expect(app.getByRole("main")).toBeVisible();
        await check(url);
      };

      for (const view of ["patterns", "chart", "differences"])
        await visit(project.url("logs", { view, by: "level", focus: "level:>=error" }));
      await visit(project.url("logs", { q: "absent" }));
      await visit(project.url("logs", { q: "served" }));
      for (const opener of [/^Time range/, /^Project:/, "Columns", "Export", "Your account"]) {
        await button(app, opener).click();
        await check(String(opener));
        await app.keyboard.press("Escape");
      }
      await searchBar(app).fill("level:");
      await expect(app.getByRole("listbox")).toBeVisible();
      await check("suggestions");
      await searchBar(app).fill("");
      await searchBar(app).blur();
      await lines(app).first().click();
      await check("details");
      await app.getByRole("tab", { name: "Lines around" }).click();
      await check("lines around");

      for (const id of ["", "cart", "absent"]) await visit(project.url("find", { id }));
      const trace = newTrace(server, project);
      await Promise.all([trace.store(checkout), project.store(trace.line(30, 3, line(3)), trace.line(40, 0, line(2)))]);
      for (const query of [{ find: "cart" }, { span: spanId(6) }]) await visit(trace.url(query));
      const { at, range } = pastHour();
      await storeSpans(server, project, shopHour(at));
      await visit(project.url("traces", range));
      await app.getByRole("table", { name: "spans" }).getByRole("cell").first().click();
      await check("a span's details");
      await visit(project.url("services", range));
      await visit(project.url("services", { ...range, view: "map" }));
      await visit(project.url("service", { ...range, service: "checkout", operation: "POST /orders" }));

      const [issue] = await (await newSender(server, project)).store(declined(2), declined(3), plain("Other", 5));
      await visit(project.url("issues"));
      await app.getByRole("checkbox", { name: "Select all" }).check();
      await check("bulk actions");
      for (const query of [{}, { tab: "events" }]) await visit(project.url(`issues/${issue.id}`, query));

      const { id, conversation } = await helpdesk(server, project, chatbot);
      for (const page of ["llm", "llm/calls", `llm/calls/${id}`]) await visit(project.url(page));
      await visit(project.url("llm/conversation", { id: conversation }));
      await chatbot.api("POST", "/llm/budgets", { scope: "customer", period: "day", limit_usd: 1 });
      await visit(project.url("settings/prices", { model: "gpt-5" }));

      await storeActivity(server, project);
      await visit(project.url("customers"));
      await visit(project.url("customer", { id: troubled, environment: "production" }));
      await button(app, "Investigate").first().click();
      await check("behind an event");
      await visit(project.url("activity"));

      await storeMetrics(server, project);
      await visit(project.url("metrics", { q: "sum by (country) (rate(orders_total[5m]))" }));
      const rule = { name: "Errors", q: "level:error", by: "service", above: 0, window: "1h" };
      const alert = await server.api("POST", `/projects/${project.id}/alerts`, rule);
      for (const page of ["alerts", `alerts/${alert.id}/edit`, `alerts/${alert.id}`]) await visit(project.url(page));

      await visit(project.url("setup"));
      const steps = [
        { do: "parse", format: "regex", pattern: "(?<n>\\d+) served", if: "service:cart" },
        { do: "mask", fields: ["shard"] },
        { do: "sample", percent: 50 },
      ];
      await server.api("PUT", `/projects/${project.id}/pipeline`, { version: 0, steps });
      for (const section of [
        "project",
        "pipeline",
        "keys",
        "errors",
        "tokens",
        "budgets",
        "customer-page",
        "categories",
        "context",
        "audit",
        "organisation",
        "account",
        "members",
      ])
        await visit(project.url(`settings/${section}`));
      await button(app, "Invite").click();
      await check("invitation");
      await visit(`${server.url}/sign-in?error=no_access`);
    });
  });
}

test("the first page has under 300 KB of compressed script", async ({ app, project }) => {
  await project.store({ message: "one" });
  const scripts = [];
  app.on("response", (response) => response.request().resourceType() === "script" && scripts.push(response));
  await app.goto(project.url());
  await expect(lines(app)).toHaveCount(1);

  let bytes = 0;
  for (const script of scripts) {
    expect(await script.headerValue("Content-Encoding")).toBe("gzip");
    bytes += gzipSync(await script.body()).length;
  }
  expect(bytes).toBeGreaterThan(0);
  expect(bytes).toBeLessThan(300_000);
});

test("the page's policy stops a script that got in", async ({ browser, server }) => {
  const page = await browser.newPage(); // of its own, since the browser reports each block as an error
  await page.goto(server.url);
  const planting = page.evaluate(() => {
    document.body.innerHTML = '<img src=x onerror="window.ran=1">';
  });
  await expect(planting).rejects.toThrow("TrustedHTML");
  await expect(page.addScriptTag({ content: "window.ran = 1" })).rejects.toThrow();
  expect(await page.evaluate(() => window.ran)).toBeUndefined();
  await page.close();
});
