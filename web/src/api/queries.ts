import { keepPreviousData, QueryCache, QueryClient, queryOptions } from "@tanstack/react-query";
import { api, type Params, type Path, Problem } from "./client";

// The server has already waited for the bucket, and would wait as long again.
const isPassing = (error: Error) =>
  error instanceof Problem && [0, 502, 503].includes(error.status) && error.code !== "bucket_unavailable";

export const queryClient = new QueryClient({
  defaultOptions: {
    // The server is often on the same machine or network, whatever the browser thinks of being online.
    queries: { networkMode: "always", retry: (failures, error) => failures < 2 && isPassing(error) },
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({
    onError(error) {
      // Loading afresh leads to the sign-in page, and leaves nothing of this user's in memory.
      if (error instanceof Problem && error.status === 401) location.reload();
    },
  }),
});

/** A read of something that people edit. Any write makes it stale. */
export function read<P extends Path<"get">>(path: P, params: Params<"get", P>) {
  return queryOptions({
    queryKey: ["settings", path, params] as const,
    queryFn: ({ signal }) => api.get(path, params, signal),
    staleTime: 5000,
  });
}

/** How reads of events are kept: their range is fixed, so they run again only when the user asks. */
export const eventCaching = {
  staleTime: Number.POSITIVE_INFINITY,
  gcTime: 60_000,
  structuralSharing: false,
  placeholderData: keepPreviousData,
};

export function readEvents<P extends Path<"get">>(path: P, params: Params<"get", P>) {
  return queryOptions({
    queryKey: ["events", path, params] as const,
    queryFn: ({ signal }) => api.get(path, params, signal),
    ...eventCaching,
  });
}

/** Resolves once what the page shows has caught up with a write. */
export const afterWrite = () => queryClient.invalidateQueries({ queryKey: ["settings"] });

/** For when stored events have been changed or deleted, so that no page shows them as they were. */
export const forgetEvents = () => void queryClient.resetQueries({ queryKey: ["events"] });

/** Reads on one page tend to fail together, so they are tried again together. */
export const retryFailed = () =>
  queryClient.refetchQueries({ type: "active", predicate: ({ state }) => state.status === "error" });
