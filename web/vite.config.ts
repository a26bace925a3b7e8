import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

export default defineConfig({
  plugins: [react()],
  build: {
    // The first versions that read JSON numbers exactly.
    target: ["chrome125", "firefox135", "safari18.4"],
    assetsInlineLimit: 0, // the content security policy allows no data: URL for a font
    modulePreload: { polyfill: false },
    chunkSizeWarningLimit: 1000,
    license: { fileName: "assets/licenses.md" },
  },
  server: { proxy: { "/api": "http://127.0.0.1:4318", "/prometheus": "http://127.0.0.1:4318" } },
  test: { include: ["src/**/*.test.ts"], env: { TZ: "Asia/Kolkata" } },
});
