import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import {
  button,
  createProject,
  expect,
  expectAccessible,
  messages,
  redeem,
  searchBar,
  test,
  total,
} from "./fixtures.js";
import { binary } from "./server.js";

const password = "another long password";
const newEmail = () => `${randomUUID().slice(0, 8)}@example.com`;

async function join(page, server, access) {
  const email = newEmail();
  const { link } = await server.api("POST", "/invitations", { email, ...access });
  await redeem(page.request, link, { name: access.role, password });
  return email;
}

async function signIn(page, email, password) {
  await page.getByLabel("E-mail").fill(email);
  await page.getByLabel("Password").fill(password);
  await button(page, "Sign in").click();
}

const shownSecret = (page) => page.getByRole("dialog").getByRole("figure").locator("pre").textContent();

test("an invited member sees only their project and services", async ({ app, project, server }) => {
  await createProject(server, "not theirs");
  await project.store({ service: "cart", message: "theirs" }, { service: "payroll", message: "salaries", grade: 7 });
  const email = newEmail();
  await app.goto(project.url("settings/members"));
  await button(app, "Invite").click();
  await app.getByLabel("E-mail").fill(email);
  await app.getByLabel("All, including later ones").uncheck();
  await app.getByRole("checkbox", { name: project.name }).check();
  await app.getByLabel("Only these services").fill(" cart, checkout,");
  await button(app, "Create invitation").click();
  const link = await shownSecret(app);
  await button(app, "Done").click();
  await expect(app.getByRole("row", { name: email })).toContainText(`Member${project.name}cart, checkout`);

  await button(app, "Your account").click();
  await app.getByRole("menuitem", { name: "Sign out" }).click();
  await expect(app).toHaveURL(/sign-in/);
  await app.goto(link);
  await app.getByLabel("Name").fill("Cart team");
  await app.getByLabel("Password").fill(password);
  await button(app, "Join").click();

  await expect(messages(app)).toHaveText(["theirs"]);
  await expect(total(app)).toHaveText("1 line");
  await expect(app.getByRole("list", { name: "Values of service" })).toHaveText("cart1");
  await searchBar(app).click();
  await expect(app.getByRole("option")).toHaveText([/^message/, /^service/]);
  await button(app, /^Project:/).click();
  await expect(app.getByRole("option")).toHaveText([project.name]);
});

test.describe(() => {
  test.use({ refusals: [401, 403] });

  test("a viewer is offered no write, and is refused every one", async ({ page, project, server }) => {
    await project.store({ message: "readable" });
    await server.api("POST", `/projects/${project.id}/searches`, {
      name: "Shared",
      signal: "logs",
      state: "q=readable",
    });
    await join(page, server, { role: "viewer" });

    await page.goto(project.url());
    await expect(messages(page)).toHaveText(["readable"]);
    await button(page, "Saved").click();
    await expect(page.getByRole("dialog").getByRole("button")).toHaveText([/^Shared/]);
    await page.goto(project.url("setup"));
    await expect(page.getByText("Ask a member or an admin")).toBeVisible();
    await expect(button(page, "Create a key")).toHaveCount(0);
    await page.goto(project.url("settings/retention"));
    await expect(page.getByLabel("Days of logs")).toBeDisabled();
    await expect(page.getByRole("main").getByRole("button")).toHaveCount(0);
    await expect(page.getByRole("navigation", { name: "Settings" }).getByRole("link")).toHaveText([
      "Project",
      "Pipeline",
      "Alert channels",
      "Retention",
      "Usage",
      "Jobs",
      "Prices",
      "Budgets",
      "Customer's page",
      "Failure categories",
      "Context and stages",
      "Account",
    ]);
    await expect(page.getByRole("link", { name: /^Server health/ })).toHaveCount(0);
    await page.getByRole("link", { name: "Pipeline" }).click();
    await expect(page.getByText("No steps.")).toBeVisible();
    await expect(page.getByRole("main").getByRole("button")).toHaveCount(0);

    const { paths } = await server.api("GET", "/openapi.json");
    const writes = Object.entries(paths)
      .filter(([path]) => !/^\/api\/v1\/(account|session|links)\b/.test(path)) // a person's own
      .filter(([path]) => !/\/sql(\/export)?$/.test(path)) // reads, which are posted for their length
      .filter(([path]) => !/\{project\}\/(exports|jobs)\b/.test(path)) // whoever may search has exports of their own
      .flatMap(([path, methods]) =>
        Object.keys(methods)
          .filter((method) => method !== "get")
          .map((method) => [method.toUpperCase(), path]),
      );
    expect(writes.length).toBeGreaterThan(20);
    for (const [method, path] of writes) {
      const url = path.replace("{project}", project.id).replace(/\{\w+\}/g, "1");
      const status = await page.evaluate(
        async ([url, method]) => (await fetch(url, { method, body: '{"name":"x"}' })).status,
        [url, method],
      );
      // To the customers' routes a member's session is no credential at all.
      expect(status, `${method} ${path}`).toBe(path.startsWith("/customer/") ? 401 : 403);
    }
  });

  test("another site cannot write with the user's cookie", async ({ app, server, project }) => {
    // Another port is the same site to a cookie, which is the case that SameSite does not cover.
    await app.route("http://127.0.0.1:1234/", (route) =>
      route.fulfill({
        contentType: "text/html",
        body: `<form method=post enctype=text/plain action="${server.url}/api/v1/projects/${project.id}/keys"><input name='{"name":"a' value='b"}'><button>Go</button></form>`,
      }),
    );
    await app.goto("http://127.0.0.1:1234/");
    const [response] = await Promise.all([app.waitForResponse(/\/keys$/), button(app, "Go").click()]);
    expect(await response.json()).toMatchObject({ code: "cross_origin" });
    expect((await server.api("GET", `/projects/${project.id}/keys`)).rows).toHaveLength(1);
  });
});

test.describe(() => {
  test.use({ refusals: [401] });

  test("a forgotten password is recovered from the command line", async ({ page, server, playwright }) => {
    const email = await join({ request: await playwright.request.newContext() }, server, { role: "admin" });
    await page.goto(server.url);
    await signIn(page, email, "not the password");
    await expect(page.getByRole("alert")).toContainText("password");

    const printed = execFileSync(binary, ["recover", email, "--data", server.data], {
      encoding: "utf8",
      stdio: "pipe",
    });
    await page.goto(/http\S+/.exec(printed)[0]);
    await page.getByLabel("Password").fill("a remembered password");
    await button(page, "Set password").click();
    await button(page, "Your account").click();
    await page.getByRole("menuitem", { name: "Sign out" }).click();
    await signIn(page, email.toUpperCase(), "a remembered password");
    await expect(searchBar(page)).toBeVisible();
  });

  test("someone who is removed lands on the sign-in page", async ({ page, project, server }) => {
    await project.store({ message: "for members" });
    const email = await join(page, server, { role: "member" });
    await page.goto(project.url());
    await expect(messages(page)).toHaveCount(1);
    const { id } = (await server.api("GET", "/members")).rows.find((member) => member.email === email);
    await server.api("DELETE", `/members/${id}`);
    await page.keyboard.press("r");
    await expect(button(page, "Sign in")).toBeVisible();
  });
});

test("keys rotate, tokens are revoked, and the audit log has both", async ({ app, project, server }) => {
  const statusWith = async (secret, path, request) =>
    (await fetch(server.url + path, { ...request, headers: { Authorization: `Bearer ${secret}` } })).status;
  const sends = (key) => statusWith(key, "/ingest/logs", { method: "POST", body: "hello" });
  const reads = (token) => statusWith(token, `/api/v1/projects/${project.id}/logs`);

  await app.goto(project.url("settings/keys"));
  await button(app, "Rotate tests").click();
  await app.getByLabel("The old key stops working").selectOption("At once");
  await button(app, "Rotate").click();
  const key = await shownSecret(app);
  await expectAccessible(app);
  expect([await sends(project.key), await sends(key)]).toEqual([401, 200]);

  for (const section of ["tokens", "account"]) {
    await app.goto(project.url(`settings/${section}`));
    await button(app, "New token").click();
    await app.getByRole("dialog").getByLabel("Name").fill("a script");
    await button(app, "Create").click();
    const token = await shownSecret(app);
    expect(await reads(token)).toBe(200);
    await button(app, "Done").click();
    await button(app, "Revoke a script").click();
    await button(app, "Revoke").click();
    await expect(app.getByText("There is no token.")).toBeVisible();
    expect(await reads(token)).toBe(401);
  }

  await app.getByRole("link", { name: "Audit log" }).click();
  const actions = app.getByRole("row", { name: project.name }).locator("code");
  await expect(actions).toContainText(["token.revoke", "token.create", "key.rotate"]);
});

test("a new organisation starts with a project and nobody else", async ({ app, project }) => {
  await app.goto(project.url("settings/organisation"));
  await button(app, "New organisation").click();
  await app.getByRole("dialog").getByLabel("Name").fill("Subsidiary");
  await app.getByLabel("Its first project").fill("warehouse");
  await button(app, "Create").click();
  await expect(app.getByRole("heading", { name: "Send data to warehouse" })).toBeVisible();
  await app.getByRole("link", { name: "Settings" }).click();
  await app.getByRole("link", { name: "Members" }).click();
  await expect(app.getByRole("table", { name: "Members" }).locator("tbody tr")).toHaveCount(1);
});
