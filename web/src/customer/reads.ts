import { infiniteQueryOptions, type QueryClient, queryOptions } from "@tanstack/react-query";
import { Problem } from "../api/client";
import type { Route, Source } from "./source";

/** Successes are not streamed, so the figures are also read on a timer. */
export const refreshMs = 30_000;
const pageSize = "20";

const isFinal = (error: Error) => error instanceof Problem && error.status >= 400 && error.status < 429;

const policy = {
  networkMode: "always",
  retry: (failures: number, error: Error) => failures < 1 && !isFinal(error),
  staleTime: 5000,
  refetchInterval: refreshMs,
  refetchOnReconnect: true,
} as const;

const keyOf = (source: Source, route: Route) => ["customer", source.key, route];

export const read = <R extends Route>(source: Source, route: R, query: Record<string, string> = {}) =>
  queryOptions({
    ...policy,
    queryKey: [...keyOf(source, route), query],
    queryFn: ({ signal }) => source.read(route, query, signal),
  });

export const readSession = (source: Source) => read(source, "session");

/** With a stream, the feed needs no timer. */
export const readFeed = (source: Source, streamed: boolean) =>
  infiniteQueryOptions({
    ...policy,
    queryKey: keyOf(source, "activity"),
    queryFn: ({ pageParam, signal }) => source.read("activity", { cursor: pageParam, limit: pageSize }, signal),
    initialPageParam: "",
    getNextPageParam: (page) => page.next_cursor,
    refetchInterval: ({ state }) => (streamed && state.status !== "error" ? false : refreshMs),
    refetchOnWindowFocus: !streamed,
  });

/** Reads routes afresh. An answer that is on its way may be from before the change, so it is not waited for. */
export function reread(client: QueryClient, source: Source, ...routes: Route[]) {
  return Promise.all(
    routes.map(async (route) => {
      const queryKey = keyOf(source, route);
      await client.cancelQueries({ queryKey });
      await client.invalidateQueries({ queryKey });
    }),
  );
}
