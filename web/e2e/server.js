import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));

export const binary = join(root, "bin", "plimsoll");

export const buildBinary = () => void execFileSync("make", ["-s", "build"], { cwd: root, stdio: "inherit" });

/** Starts the real binary on a free port, with a data folder of its own. */
export async function startServer(...flags) {
  const data = mkdtempSync(join(tmpdir(), "plimsoll-"));
  const token = "admin_token";
  const child = spawn(binary, [
    "serve",
    "--data",
    data,
    "--listen",
    "127.0.0.1:0",
    "--grpc-listen",
    "",
    "--admin-token",
    token,
    ...flags,
  ]);
  const exit = once(child, "exit");
  let output = "";
  const [setupLink, url] = await new Promise((resolve, reject) => {
    const read = (text) => {
      output += text;
      const link = /(http\S+)\/welcome#\S+(?=\s)/.exec(output);
      if (link) resolve(link);
    };
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    exit.then(() => reject(new Error(`the server ended:\n${output}`)));
  });

  /** Calls the API as the organisation's admin. */
  async function api(method, path, body) {
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${text}`);
    return text && JSON.parse(text);
  }
  async function stop() {
    child.kill();
    await exit;
    rmSync(data, { recursive: true });
  }
  return { url, data, token, setupLink, api, stop };
}
