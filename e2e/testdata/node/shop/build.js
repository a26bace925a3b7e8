// Usage: node build.js server|page FOLDER EDITION. Each edition has other minified names, other lines and another file name.
import { readFile } from "node:fs/promises";
import { build } from "esbuild";

const [entry, outdir, edition] = process.argv.slice(2);

const filler = (_, i) => `globalThis.f${i} = function filler${i}() { return filler${i}.zzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzz; };\n`;
const names = (_, i) => `let pad${i} = Date.now(); globalThis.p${i} = () => [${`pad${i}++,`.repeat(40)}];\n`;
const tenLines = [...Array.from({ length: 5 }, filler), ...Array.from({ length: 5 }, names)].join("");

await build({
  entryPoints: [`${import.meta.dirname}/${entry}.js`],
  outdir,
  entryNames: "[name]-[hash]",
  outExtension: { ".js": entry === "server" ? ".mjs" : ".js" },
  bundle: true,
  minify: true,
  sourcemap: true,
  charset: "utf8",
  format: "esm",
  define: { RELEASE: `"shop@${edition}"` },
  ...(entry === "server" && { platform: "node", packages: "external" }),
  plugins: [
    {
      name: "edition",
      setup: (builder) =>
        builder.onLoad({ filter: /till\.ts$/ }, async ({ path }) => ({
          contents: (edition === "1" ? "" : tenLines) + (await readFile(path, "utf8")),
          loader: "ts",
        })),
    },
  ],
});
