import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { useProject } from "../api/session";
import type { Query } from "../shell/address";
import { explorerPaths, useCarried } from "../shell/carried";
import { now } from "../time/clock";
import { day, rangeText } from "../time/range";
import type { CallRow } from "./signal";

/** Where the pages about LLM calls are. */
export function useTargets() {
  const [project, carried] = [String(useProject().id), useCarried()];
  const params = { project };
  return {
    overview: (search: Query) => ({ to: "/projects/$project/llm", params, search: { ...carried, ...search } }) as const,
    calls: (search: Query) => ({ to: explorerPaths.llm, params, search: { ...carried, ...search } }) as const,
    call: ({ id, time }: { id: string; time?: string }) =>
      ({
        to: "/projects/$project/llm/calls/$call",
        params: { project, call: id },
        search: { ...carried, time },
      }) as const,
    conversation: (id: string, call?: CallRow["id"]) =>
      ({ to: "/projects/$project/llm/conversation", params, search: { ...carried, id, call } }) as const,
    settings: (section: "providers" | "prices" | "budgets" | "project", search: Query = {}) =>
      ({ to: "/projects/$project/settings/$section", params: { project, section }, search }) as const,
  };
}

/** A week that has a time in it. */
export function weekAround(time: string): Query {
  const ms = Date.parse(time);
  return now() - ms < 6 * day ? { from: "now-7d", to: undefined } : rangeText({ from: ms - 6 * day, to: ms + day });
}

/** Leads to the form that gives a model a price, or says who can. */
export function PriceLink({ model, children = "Give it a price" }: { model: string; children?: ReactNode }) {
  const [{ role }, targets] = [useProject(), useTargets()];
  if (role !== "admin") return <span>An admin can give it a price.</span>;
  return <Link {...targets.settings("prices", { model, add: "1" })}>{children}</Link>;
}
