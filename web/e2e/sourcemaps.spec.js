import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "./fixtures.js";

const tools = fileURLToPath(new URL("../../e2e/testdata/node", import.meta.url));
const run = (script, ...rest) => execFileSync("node", [join(tools, script), ...rest]);

/** Serves a build's script, and not its map, on an origin of its own. */
async function serve(folder) {
  const script = readdirSync(folder).find((name) => name.endsWith(".js"));
  const asked = [];
  const site = createServer((request, response) => {
    asked.push(request.url);
    const isScript = request.url === `/assets/${script}`;
    response.setHeader("Content-Type", `text/${isScript ? "javascript" : "html"}; charset=utf-8`);
    response.end(
      isScript
        ? readFileSync(join(folder, script))
        : `<button id="pay">Pay</button><button id="notify">Notify</button><script type="module" src="/assets/${script}"></script>`,
    );
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${site.address().port}`, asked, close: () => site.close() };
}

test("minified builds in a browser give readable frames, and share issues", async ({ browser, project, server }) => {
  const api = (method, path, body) => server.api(method, `/projects/${project.id}${path}`, body);
  const { token } = await api("POST", "/tokens", { name: "deploys", role: "member" });
  const { dsn } = await api("POST", "/dsns", { name: "storefront" });
  const sentryCLI = (...rest) => run("sentry-cli.js", server.url, token, String(project.id), ...rest);
  const issues = async () => (await api("GET", "/issues")).rows.toSorted((a, b) => a.title.localeCompare(b.title));
  const sent = [];

  for (const edition of [1, 2]) {
    const folder = test.info().outputPath(`dist${edition}`);
    run("shop/build.js", "page", folder, String(edition));
    if (edition === 1) {
      sentryCLI("sourcemaps", "inject", folder);
      sentryCLI("sourcemaps", "upload", folder);
    } else sentryCLI("sourcemaps", "upload", "--release=shop@2", "--url-prefix=~/assets", folder);

    const site = await serve(folder);
    const page = await browser.newPage(); // outside the shared context, which fails a test on any exception
    await page.goto(`${site.url}/?${new URLSearchParams({ dsn })}`);
    const request = page.waitForRequest((request) => request.postData()?.includes("declined"));
    await page.getByRole("button", { name: "Pay" }).click();
    sent.push(JSON.parse((await request).postData().split("\n")[2]).exception.values[0].stacktrace.frames.slice(-3));
    await page.getByRole("button", { name: "Notify" }).click();
    await expect.poll(async () => (await issues()).map(({ count }) => count)).toEqual([edition, edition]);
    await page.close();
    site.close();
    expect(site.asked.filter((path) => path.endsWith(".map"))).toEqual([]);

    const { exceptions, source_map_problems } = await api("GET", `/issues/${(await issues())[0].id}/events/latest`);
    const [wrapper, ...frames] = exceptions[0].frames.slice(-4);
    const moved = 10 * (edition - 1);
    expect(source_map_problems).toBeUndefined();
    expect(wrapper).toMatchObject({ filename: expect.stringContaining("node_modules/@sentry/"), in_app: false });
    expect(frames).toMatchObject([
      { function: "onPay", filename: expect.stringMatching(/shop\/page\.js$/), line: 7, column: 3, in_app: true },
      { function: "checkout", line: 11 + moved, context_line: "  new Till().charge(card);" },
      { function: "Till.charge", filename: expect.stringMatching(/shop\/till\.ts$/), line: 6 + moved, in_app: true },
    ]);
    expect(frames[2].pre_context).toContain('const gateway = { name: "Café 🛒", password: "[REDACTED]" };');
  }

  for (const field of ["function", "colno", "filename"]) expect(sent[0][1][field]).not.toEqual(sent[1][1][field]);
  expect(await issues()).toMatchObject([
    { title: "RangeError: Café 🛒 declined a card", first_release: "shop@1", last_release: "shop@2", unhandled: true },
    { title: "TypeError: listener is not a function", service: "storefront" },
  ]);
});
