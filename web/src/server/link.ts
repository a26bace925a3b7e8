import { linkOptions } from "@tanstack/react-router";
import type { Query } from "../shell/address";

export const serverSections = {
  health: "Health",
  storage: "Storage",
  backups: "Backups",
  usage: "Usage",
  jobs: "Jobs",
};

export type ServerSection = keyof typeof serverSections;

/** The server's pages keep a project's top bar, so that the way back is at hand. */
export const serverLink = (project: number, section: ServerSection, search: Query = {}) =>
  linkOptions({ to: "/projects/$project/server/$section", params: { project: String(project), section }, search });
