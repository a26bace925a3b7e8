import { useNavigate, useSearch } from "@tanstack/react-router";
import type { Reply, RowOf } from "../api/client";
import type { Query } from "../shell/address";
import { now } from "../time/clock";
import { day, resolveRange } from "../time/range";

export type Issue = RowOf<"/projects/{project}/issues">;
export type IssueDetails = Reply<"get", "/projects/{project}/issues/{id}">;

export const issuePath = "/projects/$project/issues/$issue";

export const isNew = ({ first_seen }: Issue) => now() - Date.parse(first_seen) < day;

/** A title as what was raised and what that said. A message has only the first. */
export function titleParts({ title, type }: Issue): [string, string?] {
  return type && title.startsWith(`${type}: `) ? [type, title.slice(type.length + 2)] : [title];
}

const lengths = ["1h", "4h", "24h", "2d", "4d", "7d", "14d", "30d", "90d"].map((length) => `now-${length}`);

/** The start of the shortest usual range that holds all of an issue's events. */
export function sinceFirstSeen({ first_seen }: Pick<Issue, "first_seen">): string {
  const holds = (from: string) => (resolveRange({ from }, now())?.from ?? 0) < Date.parse(first_seen) - 60_000;
  return lengths.find(holds) ?? new Date(Date.parse(first_seen) - day).toISOString();
}

/** The state of an issue's page, and the way to change it. */
export function useIssueAddress() {
  const navigate = useNavigate();
  const update = (change: Query, replace = false) =>
    void navigate({ to: ".", search: (current) => ({ ...current, ...change }), replace });
  return [useSearch({ strict: false }), update] as const;
}

/** From an issue's page to those of its events that match a search, at any time. */
export const eventsMatching = (q?: string) => ({ to: ".", search: { tab: "events", q } }) as const;
