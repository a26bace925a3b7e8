import { useSearch } from "@tanstack/react-router";
import type { Query } from "./address";

/** The time range and the environment, which stay as they are from one page to the next. */
export function useCarried(): Query {
  const { from, to, env } = useSearch({ strict: false });
  return { from, to, env };
}

/** The page that explores each signal, and that of issues. */
export const explorerPaths = {
  logs: "/projects/$project/logs",
  spans: "/projects/$project/traces",
  metrics: "/projects/$project/metrics",
  errors: "/projects/$project/errors",
  llm: "/projects/$project/llm/calls",
  activity: "/projects/$project/activity",
  issues: "/projects/$project/issues",
} as const;
