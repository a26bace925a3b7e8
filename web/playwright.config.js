import { defineConfig } from "@playwright/test";
import { testedPath as executablePath } from "./e2e/chromium.js";

if (!executablePath) {
  const missing = "the browser tests need Chromium, on PATH or named by CHROMIUM";
  if (process.env.CI === "true") throw new Error(missing);
  console.log(`SKIPPED: ${missing}`);
}

export default defineConfig({
  testDir: "e2e",
  testMatch: executablePath ? "*.spec.js" : [],
  globalSetup: "./e2e/build.js",
  forbidOnly: true,
  workers: 2,
  timeout: 90_000,
  expect: { timeout: 15_000 },
  reporter: "list",
  use: {
    launchOptions: { executablePath },
    viewport: { width: 1440, height: 900 },
    timezoneId: "Asia/Tokyo",
    screenshot: "only-on-failure",
    actionTimeout: 15_000,
  },
});
