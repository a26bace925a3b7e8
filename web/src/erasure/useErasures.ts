import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { read } from "../api/queries";
import { followEvery, nextCursor, rowsOf, useCatchUpAfter } from "../jobs/job";

type Owner = { project: number } | { organisation: number };

export function useErasures(owner: Owner, limit = 50) {
  const erasures = useInfiniteQuery({
    queryKey: ["settings", "erasures", owner, limit],
    queryFn: ({ pageParam: cursor, signal }) =>
      "project" in owner
        ? api.get("/projects/{project}/erasures", { ...owner, limit, cursor }, signal)
        : api.get("/erasures", { ...owner, limit, cursor }, signal),
    initialPageParam: 0,
    getNextPageParam: nextCursor,
    refetchInterval: ({ state }) => followEvery(...rowsOf(state.data)),
  });
  useCatchUpAfter(erasures.data && rowsOf(erasures.data));
  return erasures;
}

export function useErasure(owner: Owner, id: number) {
  const erasure = useQuery({
    ...read("project" in owner ? "/projects/{project}/erasures/{id}" : "/erasures/{id}", { ...owner, id }),
    refetchInterval: ({ state }) => followEvery(state.data),
  });
  return { erasure, title: erasure.data?.receipt ? `Receipt of erasure ${id}` : `Erasure ${id}` };
}
