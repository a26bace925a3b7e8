import { linkOptions } from "@tanstack/react-router";
import type { Query } from "../shell/address";
import type { useSections } from "./sections";

type Section = ReturnType<typeof useSections>[number]["section"];

export const settingsLink = (project: number, section: Section, search: Query = {}) =>
  linkOptions({ to: "/projects/$project/settings/$section", params: { project: String(project), section }, search });
