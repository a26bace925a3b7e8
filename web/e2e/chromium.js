import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const onPath = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name));
const find = (...names) => process.env.CHROMIUM ?? names.flatMap(onPath).find(existsSync);

/** The Chromium in CHROMIUM or on PATH, if there is one. */
export const executablePath = find("chromium", "chromium-browser", "google-chrome");

/** Tests prefer its headless shell, which takes a third less CPU. */
export const testedPath = find("chromium-headless-shell") ?? executablePath;
