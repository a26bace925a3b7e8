import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { binary } from "./server.js";

const example = join(dirname(binary), "delivery");
const source = join(dirname(binary), "../examples/delivery");

/** Builds and starts the example of docs/activity.md, for a project. */
export async function startDelivery(server, project) {
  await promisify(execFile)("go", ["build", "-C", source, "-o", example]);
  const { key } = await server.api("POST", `/projects/${project.id}/minters`, { name: "delivery" });
  const env = {
    PLIMSOLL_URL: server.url,
    PLIMSOLL_PROJECT: project.id,
    PLIMSOLL_INGEST_KEY: project.key,
    PLIMSOLL_MINTER: key,
  };
  const child = spawn(example, ["-listen", "127.0.0.1:0"], { env });
  const exit = once(child, "exit");
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  const ended = exit.then(() => Promise.reject(new Error(`the example ended:\n${log}`)));
  const [greeting] = await Promise.race([once(child.stdout, "data"), ended]);
  async function stop() {
    child.kill("SIGKILL"); // it would wait for the connections that the browser keeps ready
    await exit;
  }
  return { url: /http\S+/.exec(greeting)[0], log: () => log, stop };
}
