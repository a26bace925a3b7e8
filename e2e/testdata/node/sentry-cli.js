// Usage: node sentry-cli.js URL TOKEN PROJECT ARGUMENTS… It runs the binary of Sentry's own package for this platform.
// No setting of the machine reaches it, and it calls nothing but URL.
import { spawnSync } from "node:child_process";
import { tmpdir } from "node:os";

const [url, token, project, ...rest] = process.argv.slice(2);
if (new URL(url).hostname !== "127.0.0.1") throw new Error(`${url} is not on loopback`);

const platform = process.platform === "darwin" ? "darwin" : `${process.platform}-${process.arch}`;
const { status, error } = spawnSync(`${import.meta.dirname}/node_modules/@sentry/cli-${platform}/bin/sentry-cli`, rest, {
  stdio: "inherit",
  env: {
    HOME: tmpdir(),
    SENTRY_URL: url,
    SENTRY_AUTH_TOKEN: token,
    SENTRY_ORG: "any",
    SENTRY_PROJECT: project,
    SENTRY_LOAD_DOTENV: "0",
    SENTRY_DISABLE_UPDATE_CHECK: "true",
    SENTRY_CLI_NO_TELEMETRY: "1",
  },
});
if (error) throw error;
process.exit(status ?? 1);
