import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { api, Problem, send, urlOf } from "../api/client";
import { eventCaching } from "../api/queries";
import { useProject } from "../api/session";
import { itemsOf } from "../explore/useStoredItems";
import { term } from "../search/edit";
import { now } from "../time/clock";
import { minute } from "../time/range";
import type { Analysis } from "./trace";

// SDKs send a batch every five seconds, and a span only once it has ended.
export const rereadMs = 3000;
const mostRereads = 20;
const linesPerPage = 1000;

const caching = { ...eventCaching, placeholderData: undefined };

/** A trace id as the server spells it, or undefined if the text is none. */
export const traceIdOf = (text: string) =>
  /^[0-9a-f]{1,32}$/i.test(text) ? text.toLowerCase().padStart(32, "0") : undefined;

/** The analysis of a trace, or null if it has no spans. It is read again for as long as more may come. */
export function useAnalysis(traceId: string) {
  const project = useProject().id;
  const query = useQuery({
    ...caching,
    queryKey: ["events", "waterfall", project, traceId],
    async queryFn({ signal }): Promise<Analysis | null> {
      try {
        const url = urlOf("/projects/{project}/traces/{trace_id}/waterfall", { project, trace_id: traceId });
        // Its numbers are only drawn, so they need not be read digit by digit.
        return await (await send(url, { signal })).json();
      } catch (error) {
        if (error instanceof Problem && error.status === 404 && error.code !== "no_such_project") return null;
        throw error;
      }
    },
    staleTime: ({ state }) => (mayGrow(state.data, state.dataUpdatedAt) ? 0 : Number.POSITIVE_INFINITY),
    refetchInterval: ({ state }) =>
      state.dataUpdateCount < mostRereads && mayGrow(state.data, state.dataUpdatedAt) && rereadMs,
  });
  return { query, isArriving: mayGrow(query.data, query.dataUpdatedAt) };
}

function mayGrow(analysis: Analysis | null | undefined, readAt: number): boolean {
  if (!analysis) return analysis === null;
  const serverTime = now() - (Date.now() - readAt);
  return Math.abs(serverTime - Date.parse(analysis.time) - analysis.duration_ns / 1e6) < minute / 2;
}

/** The trace's log lines, oldest first. Any range might miss some, since their clocks may be wrong too. */
export function useLines(traceId: string, isArriving: boolean) {
  const project = useProject().id;
  const params = { project, q: term("trace_id", traceId), sort: "time", limit: linesPerPage };
  const query = useInfiniteQuery({
    ...caching,
    queryKey: ["events", "lines of a trace", params],
    queryFn: ({ pageParam, signal }) => api.get("/projects/{project}/logs", { ...params, cursor: pageParam }, signal),
    initialPageParam: "",
    getNextPageParam: (page) => page.next_cursor,
    staleTime: isArriving ? 0 : Number.POSITIVE_INFINITY,
    refetchInterval: ({ state }) => isArriving && state.dataUpdateCount < mostRereads && rereadMs,
  });
  const pages = query.data?.pages.some(({ rows }) => rows.length > 0) ? query.data.pages : undefined;
  return { query, items: useMemo(() => pages?.flatMap(itemsOf) ?? [], [pages]) };
}

export type Lines = ReturnType<typeof useLines>;
