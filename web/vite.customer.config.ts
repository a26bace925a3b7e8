import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

// The customer's page is built apart, so that all of it is under /customer/ and none of the operators' app is.
export default defineConfig({
  root: "src/customer/page",
  base: "/customer/",
  plugins: [react()],
  build: {
    outDir: "../../../dist/customer",
    emptyOutDir: true,
    target: ["chrome123", "firefox124", "safari17.5"], // the first with light-dark() and AbortSignal.any
    modulePreload: { polyfill: false },
    license: { fileName: "assets/licenses.md" },
  },
});
