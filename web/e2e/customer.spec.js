import { startDelivery } from "./delivery.js";
import { ago, test as base, button, expect, expectAccessible, minute, part, times } from "./fixtures.js";

const test = base.extend({
  activity: async ({ server, project }, use) => {
    const path = `/projects/${project.id}`;
    await use({
      configure: (settings) => server.api("PUT", `${path}/activity/settings`, settings),
      mint: (customer, options = {}) => server.api("POST", `${path}/customers/${customer}/tokens`, options),
      read: (route) => server.api("GET", `${path}/customers/acme/${route}`),
      async send(...events) {
        const response = await fetch(`${server.url}/ingest/activity`, {
          method: "POST",
          headers: { Authorization: `Bearer ${project.key}` },
          body: JSON.stringify(events.map((event) => ({ customer: "acme", type: "delivery", ...event }))),
        });
        expect(await response.json()).toMatchObject({ accepted: events.length });
      },
    });
  },
  delivery: async ({ server, project }, use) => {
    const delivery = await startDelivery(server, project);
    await use(delivery);
    await delivery.stop();
  },
});

test.use({ refusals: [401] });

const events = (scope) => part(scope, "Recent activity").getByRole("listitem");
const failure = (message, more) => ({ outcome: "failed", failure_category: "table_missing", message, ...more });

test("the example's customer sees a failure arrive live, across renewed tokens", async ({
  page,
  activity,
  delivery,
}) => {
  await activity.configure({ embed_origins: [delivery.url], context_keys: ["table"], brand: { name: "Delivery" } });
  await page.goto(delivery.url);
  const frame = page.frameLocator("iframe");
  await expect(frame.getByRole("heading", { name: "Delivery activity" })).toBeVisible();
  await expect(part(frame, "Health")).toContainText("No recent activity");
  await expect(part(frame, "Recent activity")).toContainText(/Live.*Nothing to report/);

  await page.route("**/customer/v1/activity?*", () => {}); // never answered, so that only the stream can bring it
  await button(page, "Drop the table").click();
  await button(page, "Deliver an order").click();
  await expect(events(frame)).toHaveText([/Order 1 was not delivered.*does not exist\..*On your side Create it/]);
  await expect(part(frame, "Health")).toContainText("Events are failing");
  await expect(part(frame, "Notifications")).toContainText("Delivery began to fail");
  await page.unrouteAll();

  await events(frame).getByText("Order 1").click();
  await expect(events(frame)).toContainText(/in the queue, .* in your database.*Tableorders/);
  await expect(events(frame)).not.toContainText("worker");
  expect(delivery.log()).toContain(`"correlation_id":"${await events(frame).locator("code").textContent()}"`);
  const spare = () =>
    frame.locator("html").evaluate((root) => innerHeight - Math.ceil(root.getBoundingClientRect().height));
  await expect.poll(spare).toBe(0);
  await expectAccessible(page.mainFrame().childFrames()[0]);

  await test.step("it follows the theme of the page around it", async () => {
    await page.evaluate(() => document.body.style.setProperty("color", "oklch(0.95 0 0)"));
    await expect(frame.locator("html")).toHaveCSS("color-scheme", "dark");
  });

  await test.step("a token is renewed before it ends, and the stream resumes", async () => {
    const tokens = [];
    await page.route("**/activity-token", async (route) => {
      const asked = Date.now();
      const json = await activity.mint("acme", tokens.length === 0 ? { ttl_seconds: 4 } : {});
      tokens.push({ ...json, asked });
      await route.fulfill({ json });
    });
    await page.reload();
    const resumed = await page.waitForRequest((request) => request.headers()["last-event-id"]);
    expect(resumed.headers().authorization).toBe(`Bearer ${tokens[1].token}`);
    expect(tokens[1].asked).toBeLessThan(Date.parse(tokens[0].expires_at));
    await button(page, "Deliver an order").click();
    await expect(events(frame)).toHaveText([/Order 2/, /Order 1/]);
  });

  await test.step("a visitor who has signed out is told so", async () => {
    await page.route("**/activity-token", (route) => route.fulfill({ status: 401 }));
    await page.reload();
    await expect(frame.getByRole("alert")).toContainText("Your session has ended");
  });
});

test("a site that is not allowed gets no page and no token, and its developer is told why", async ({
  browser,
  activity,
  delivery,
}) => {
  await activity.configure({ embed_origins: ["http://127.0.0.1:1"] });
  const page = await browser.newPage(); // of its own, since errors are expected
  const said = [];
  const asked = [];
  page.on("console", (message) => said.push(message.text()));
  page.on("request", (request) => asked.push(request.url()));
  await page.clock.install();
  await page.goto(delivery.url);
  await page.clock.runFor(2000);
  await expect(page.getByText("Your activity cannot be shown")).toBeVisible();
  expect(said.join("\n")).toContain("frame-ancestors http://127.0.0.1:1");
  expect(said.join("\n")).toContain(`Add ${delivery.url}, and any site that frames this one, to embed_origins`);
  expect(asked.filter((url) => /activity-token|customer\/v1/.test(url))).toEqual([]);
  await page.close();
});

test("the hosted page has a customer's history, in any colour", async ({ page, activity }) => {
  const markup = '<img src=x onerror="alert(1)">';
  await activity.configure({ context_keys: ["note"], brand: { name: markup, color: "#ffee00" } });
  await activity.send(
    ...times(22, (n) => failure(`Order ${n}`, { time: ago((3 * 24 * 60 + n) * minute) })),
    { outcome: "succeeded", message: "It went well", type: "export", time: ago(2 * minute) },
    failure(markup, { failure_category: "internal_error", context: { note: markup } }),
    failure("Not theirs", { customer: "globex" }),
  );
  const { url } = await activity.mint("acme");
  await page.goto(url);
  await expect(events(page)).toHaveCount(20);
  expect(page.url()).toBe(url.split("#")[0]);
  await page.reload();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(`${markup} activity`);
  await expect(part(page, "Health")).toContainText("In the last 24 hours, 1 of 2 events failed.");
  await expect(part(page, "Why events failed")).toContainText("On our side There is nothing to change");

  await button(page, "Show older").click();
  await expect(events(page)).toHaveCount(23);
  await events(page).getByText(markup).click();
  await expect(events(page).getByText(markup)).toHaveCount(2);
  const metrics = page.waitForRequest(/metrics\?range=week&time_zone=Asia%2FTokyo/);
  await button(page, "Week").click();
  await metrics;
  await expect(part(page, "By type").getByRole("listitem")).toHaveText([
    "Delivery23 events, 23 failed",
    "Export1 event",
  ]);
  await page.getByRole("slider").press("Home");
  await expect(page.getByRole("slider")).toHaveAttribute("aria-valuetext", /:00.*: 0 events, 0 failed/);
  await expectAccessible(page);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 340, height: 700 });
  await expectAccessible(page);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(340);

  await test.step("a notification is seen, and then dismissed", async () => {
    const state = async () => (await activity.read("notifications")).rows[0].state;
    await expect.poll(state).toBe("seen");
    await button(page, "Dismiss").click();
    await expect(part(page, "Notifications")).toBeEmpty();
    expect(await state()).toBe("dismissed");
  });

  await test.step("debug mode lists successes, and a flood does not fill the page", async () => {
    await page.getByRole("switch", { name: "Show successes too" }).click();
    await expect(events(page).nth(1)).toContainText("It went well");
    await events(page).getByText("It went well").click();
    await activity.send(...times(300, (n) => ({ outcome: "succeeded", message: `Flood ${n}`, time: ago(-n) })));
    await button(page, "Show newer events").click();
    await expect(events(page)).toHaveCount(20);
    await expect(events(page).first()).toContainText("Flood 299");
  });
});

test("the hosted page catches up after a lost connection, and says when its link has expired", async ({
  browser,
  server,
  project,
  activity,
}) => {
  const page = await browser.newPage(); // of its own, since errors are expected
  await page.goto((await activity.mint("acme")).url);
  await expect(part(page, "Recent activity")).toContainText(/Live.*Nothing to report/);
  await page.context().setOffline(true);
  await activity.send(failure("While away"));
  await expect(page.getByRole("alert")).toContainText("The connection is lost");
  await page.route("**/customer/v1/activity?*", () => {}); // so that only the resumed stream can bring it
  await page.context().setOffline(false);
  await expect(events(page)).toHaveText([/While away/]);
  await expect(page.getByRole("alert")).toHaveCount(0);

  await page.goto(`${server.url}/customer/${project.id}/#token=old`);
  await expect(page.getByRole("alert")).toContainText("This link has expired");
  await expect(events(page)).toHaveCount(0);
  await page.close();
});
