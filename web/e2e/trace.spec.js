import { admin, button, details, drag, expect, expectAccessible, lines, redeem, test } from "./fixtures.js";
import { chain, checkout, largeJob, newTrace, spanId } from "./traces.js";

const tree = (page) => page.getByRole("tree", { name: "Spans" });
const rows = (page) => tree(page).getByRole("treeitem");
const row = (page, text) => rows(page).filter({ hasText: text });
const selected = (page) => tree(page).getByRole("treeitem", { selected: true });
const panel = (page) => page.getByRole("complementary", { name: "Span details" });
const notice = (page) => page.getByRole("main").getByRole("status").first();
const figures = (page) => page.getByRole("list", { name: "Figures" });
const finder = (page) => page.getByRole("searchbox", { name: "Find in this trace" });
const outline = (page) =>
  rows(page).evaluateAll((all) => all.map((row) => ".".repeat(row.ariaLevel - 1) + row.firstChild.textContent));

async function storeCheckout(server, project) {
  const trace = newTrace(server, project);
  await Promise.all([
    trace.store(checkout),
    project.store(
      trace.line(30, 3, { service: "cart", level: "info", message: "reading the cart" }),
      trace.line(460, 3, { service: "cart", level: "warn", message: "slow query <b>400 ms</b>" }),
      trace.line(600, undefined, { service: "proxy", level: "info", message: "upstream answered" }),
      { message: "of no trace" },
    ),
  ]);
  return trace;
}

test("a trace shows its tree, its logs and where its time went", async ({ app, server, project }) => {
  await app.goto((await storeCheckout(server, project)).url());
  await expect(app.getByRole("heading", { level: 1 })).toHaveText("web POST /checkout");
  await expect(figures(app).getByRole("listitem")).toContainText([/^1(\.00)? s$/, "8 spans", "3 services", "2 errors"]);
  await expect
    .poll(() => outline(app))
    .toEqual([
      "web POST /checkout",
      ".GET",
      "..cart GET /cart",
      "...+30 ms info reading the cart",
      "...SELECT items postgresql shop",
      "...+460 ms warn slow query <b>400 ms</b>",
      ".render banner",
      ".charge stripe",
      ".publish orders kafka orders",
      "..mail process orders",
      "1 log line without a span here",
      ".+600 ms info proxy upstream answered",
    ]);

  const account = app.getByRole("region", { name: "Where the time went" });
  await expect(account.getByRole("listitem")).toHaveText([
    "40% postgresql shop 400 ms",
    "20% queue kafka orders 200 ms",
    "15% mail 150 ms",
    "12% calls to stripe 120 ms",
    "8% cart 80 ms",
  ]);
  await button(account, "5% in 2 more").click();
  await expect(app.getByRole("dialog").getByRole("listitem").last()).toHaveText("2% the network 20 ms");
  await app.keyboard.press("Escape");
  await button(account, /postgresql/).click();
  await expect(selected(app)).toContainText("SELECT items");
  await expect(panel(app)).toContainText("SELECT * FROM items WHERE cart = 7");

  await button(app, "Critical path only").click();
  await button(app, "Logs").click();
  await expect(rows(app)).toHaveCount(7);
  await expect(row(app, "render banner")).toHaveCount(0);
  await app.reload();
  await expect(rows(app)).toHaveCount(7);
  await expect(selected(app)).toContainText("SELECT items");
});

test("keys, folding, finding and zooming", async ({ app, server, project }) => {
  await app.goto((await storeCheckout(server, project)).url({ logs: "hidden" }));
  await expect(rows(app)).toHaveCount(8);
  const press = async (key, text) => {
    await app.keyboard.press(key);
    await expect(selected(app)).toContainText(text);
  };
  await press("j", "POST /checkout");
  await press("j", "GET");
  await tree(app).press("ArrowLeft");
  await expect(rows(app)).toHaveCount(6);
  await press("j", "render banner");
  await press("k", "+4");

  await app.keyboard.press("[");
  await expect(rows(app)).toHaveCount(5);
  await press("e", "charge");
  await press("e", "process orders");
  await press("e", "charge");
  await app.keyboard.press("Escape");
  await expect(panel(app)).toHaveCount(0);

  await app.keyboard.press("/");
  await app.keyboard.type("CART");
  await expect(app.locator("output")).toHaveText("2 found");
  await press("Enter", "GET /cart");
  await press("Enter", "SELECT items");
  await expect(app.locator("output")).toHaveText("2 of 2");
  await finder(app).fill("http.response.status_code:>=400");
  await expect(app.locator("output")).toHaveText("1 found");
  await press("Enter", "charge");
  await finder(app).blur();
  await app.keyboard.press("Escape");
  await expect(panel(app)).toHaveCount(0);

  const track = row(app, "charge").locator(".track");
  const share = async () => (await track.locator(".bar").boundingBox()).width / (await track.boundingBox()).width;
  expect(await share()).toBeCloseTo(0.12, 2);
  await drag(app, 0.5, 0.7, track);
  await expect.poll(share).toBeCloseTo(0.6, 1);
  await expect(selected(app)).toHaveCount(0);
  await expect(row(app, "render banner")).toContainText("‹ 70 ms");
  await app.goBack();
  await expect.poll(share).toBeCloseTo(0.12, 2);
  await press("e", "charge");
  await app.keyboard.press("f");
  await expect.poll(share).toBeCloseTo(1, 2);
  await button(app, "Whole trace").click();
  await expect.poll(share).toBeCloseTo(0.12, 2);
});

test("a span's details lead to its links and to spans like it", async ({ app, server, project }) => {
  const [trace, batch] = [newTrace(server, project), newTrace(server, project)];
  const links = [{ traceId: trace.id, spanId: spanId(6) }];
  await Promise.all([
    trace.store(checkout),
    batch.store([{ id: 1, service: "audit", name: "settle", from: 0, to: 5, links }]),
  ]);

  await app.goto(batch.url({ span: spanId(1) }));
  await panel(app).getByRole("link", { name: trace.id }).click();
  await expect(selected(app)).toContainText("charge");
  await expect(panel(app)).toContainText("at charge (/app/charge.js:12:9)");
  await expect(panel(app).getByRole("region", { name: "Resource" })).toContainText("web-1");

  await button(panel(app), "402").click();
  await app.getByRole("menuitem", { name: "Search spans for this value" }).click();
  await expect(app.getByRole("textbox", { name: "Search spans" })).toHaveValue("http.response.status_code:402");
  await expect(app.getByRole("table", { name: "spans" }).locator("tbody tr")).toContainText(["charge"]);
});

test("a log line leads to its span, and the trace back to its lines", async ({ app, server, project }) => {
  await storeCheckout(server, project);
  await app.goto(project.url("logs"));
  await expect(lines(app).filter({ hasText: "of no trace" }).getByRole("link")).toHaveCount(0);
  await lines(app).filter({ hasText: "slow query" }).getByRole("link", { name: "Open the trace" }).click();
  await expect(selected(app)).toContainText("GET /cart");

  await row(app, "reading the cart").click();
  await expect(details(app)).toContainText("reading the cart");
  await finder(app).fill("slow");
  await expect(app).toHaveURL(/find=slow/);
  await app.getByRole("link", { name: "3 log lines" }).click();
  await expect(lines(app)).toContainText(["reading the cart", "slow query", "upstream answered"]);
  await expect(app).not.toHaveURL(/find=/);
  await lines(app).last().locator("td").first().click();
  await details(app).getByRole("link", { name: "Open the trace" }).click();
  await expect(app.getByRole("heading", { level: 1 })).toHaveText("web POST /checkout");
});

test("missing parents, cycles, shared ids and wrong clocks are shown", async ({ app, server, project }) => {
  const trace = newTrace(server, project);
  const span = (id, parent, name, from, to, more) => ({ id, parent, name, from, to, service: "web", ...more });
  await trace.store([
    span(1, undefined, "root", 100, 400),
    span(2, 1, "call", 110, 200, { kind: "client" }),
    span(2, 1, "serve", 120, 190, { kind: "server", service: "zipkin" }),
    span(3, 1, "ask", 210, 300, { kind: "client" }),
    span(4, 3, "early", 0, 50, { kind: "server", service: "behind" }),
    span(5, 99, "first orphan", 150, 160),
    span(6, 6, "own parent", 160, 170),
    span(7, 99, "second orphan", 170, 180),
    span(8, 9, "chicken", 180, 190),
    span(9, 8, "egg", 181, 189),
    span(10, undefined, "ends before it starts", 500, 450),
  ]);
  await app.goto(trace.url({ span: spanId(77) }));
  await expect
    .poll(() => outline(app))
    .toEqual([
      "web root",
      ".call",
      "..zipkin servesame id",
      ".ask",
      "..behind earlyclock −210 ms",
      "web ends before it starts",
      `Missing span ${spanId(99)}`,
      ".web first orphan",
      ".web second orphan",
      "web own parentcycle",
      "web chickencycle",
      ".egg",
    ]);
  await expect(figures(app)).toContainText("11 spans");
  for (const said of ["1 parent span is missing", "2 cycles", "by 210 ms or more", "this link names is not here"])
    await expect(notice(app)).toContainText(said);

  await button(notice(app), "1 parent span").click();
  await expect(panel(app)).toContainText("name it as their parent");
  await button(notice(app), "1 span").click();
  await expect(panel(app)).toContainText("at least 210 ms behind");
  await row(app, "serve").click();
  await app.reload();
  await expect(panel(app).getByRole("region", { name: "Resource" })).toContainText("zipkin-1");
  await expectAccessible(app);
});

test("50,000 spans can be scrolled, searched and folded", async ({ app, server, project }) => {
  test.slow();
  const trace = newTrace(server, project);
  await trace.store(largeJob(50_000));
  await app.goto(trace.url({ span: spanId(40_000) }));
  await expect(figures(app)).toContainText("50,000 spans");
  await expect(selected(app)).toBeInViewport();
  await expect(panel(app)).toContainText("deadlock");
  expect(await rows(app).count()).toBeLessThan(100);

  await app.keyboard.press("e");
  await expect(app).toHaveURL(new RegExp(spanId(50_000)));
  await expect(selected(app)).toBeInViewport();
  await finder(app).fill("batch 25002");
  await finder(app).press("Enter");
  await expect(selected(app)).toContainText("batch 25002");
  await tree(app).evaluate((element) => element.scrollTo(0, 0));
  await expect(selected(app)).toHaveCount(0);
  await finder(app).press("Enter");
  await expect(selected(app)).toBeInViewport();
  await button(app, "Collapse all ([)").click();
  await tree(app).evaluate((element) => element.scrollTo(0, element.scrollHeight));
  await expect(rows(app).last()).toContainText("batch 49992+8");
});

test("a chain thousands deep stays readable", async ({ app, server, project }) => {
  const trace = newTrace(server, project);
  await trace.store(chain(5000));
  await app.goto(trace.url({ span: spanId(5000) }));
  await expect(selected(app)).toHaveAttribute("aria-level", "5000");
  await expect(selected(app).getByText("step 4999")).toBeInViewport({ ratio: 1 });
});

test("a trace that is cut short says so", async ({ app, server, project }) => {
  const trace = newTrace(server, project);
  await trace.store(checkout);
  // The server's own limit is too many spans to send here.
  await app.route("**/waterfall", async (route) =>
    route.fulfill({ json: { ...(await (await route.fetch()).json()), truncated: true } }),
  );
  await app.goto(trace.url());
  await expect(notice(app)).toContainText("too large to show whole. All here is of its first 8 spans");
});

test("a member of one service sees that part, and is told so", async ({ page, server, project }) => {
  const trace = await storeCheckout(server, project);
  const email = `cart${project.id}@example.com`;
  const { link } = await server.api("POST", "/invitations", {
    email,
    role: "viewer",
    projects: [project.id],
    services: ["cart"],
  });
  await redeem(page.request, link, { name: "Cart", password: admin.password });
  await page.goto(trace.url());
  await expect(notice(page)).toContainText("You see only cart");
  await expect(rows(page)).toContainText([
    "Missing span",
    "GET /cart",
    "reading the cart",
    "SELECT items",
    "slow query",
  ]);
  await expect(page.getByRole("main")).not.toContainText(/checkout|stripe|upstream/);
});

test.describe("a trace that is not there", () => {
  test.use({ refusals: [404] });

  test("shows its lines and then its spans as they arrive", async ({ app, server, project }) => {
    test.slow();
    const trace = newTrace(server, project, 1000);
    await app.goto(project.url(`traces/${trace.id},`));
    await expect(app.getByRole("heading", { name: "This is not a trace id" })).toBeVisible();
    await app.goto(project.url(`traces/${trace.id.toUpperCase()}`));
    await expect(app.getByRole("heading", { name: "No such trace here" })).toBeVisible();
    await expectAccessible(app);

    const patiently = { timeout: 15_000 };
    await project.store(trace.line(30, 3, { message: "reading the cart" }));
    await expect(rows(app)).toContainText(["1 log line without a span", "reading the cart"], patiently);
    await expect(notice(app)).toContainText("only log lines");
    await trace.store(checkout.slice(2, 4));
    await expect(notice(app)).toContainText("more of it may arrive. 1 parent span is missing", patiently);
    await trace.store(checkout.toSpliced(2, 2));
    await expect(figures(app)).toContainText("8 spans", patiently);
    await expect(row(app, "reading the cart")).toHaveAttribute("aria-level", "4");
  });
});
