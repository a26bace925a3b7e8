import { useQuery } from "@tanstack/react-query";
import { useSearch } from "@tanstack/react-router";
import type { Params, RowOf } from "../api/client";
import { readEvents } from "../api/queries";
import { type Subject, useSubject } from "../explore/subject";
import { tokenise } from "../search/tokens";
import { durationText, minute, type Range, stepFor } from "../time/range";

type Parameter =
  | ("q" | "env" | "from" | "to") // which spans
  | ("view" | "sort" | "rank" | "fit") // how they are shown
  | ("service" | "operation") // what a service's page is about
  | ("focus_from" | "focus_to" | "least" | "under") // examples from the heat map
  | ("category" | "peer" | "call"); // examples of a statement or a call

export type PageState = Partial<Record<Parameter, string>>;

/** The state of a page about services, all of which is in its address. */
export type Page = Subject<PageState>;

export function usePage(): Page {
  const address = useSearch({ strict: false });
  const state: PageState & { live?: string } = { ...address, live: undefined };
  return useSubject<PageState>(state);
}

/** The change that makes the examples those of the whole page again. */
export const noFocus: PageState = {
  ...{ focus_from: undefined, focus_to: undefined, least: undefined, under: undefined },
  ...{ category: undefined, peer: undefined, call: undefined },
};

const figuresPath = "/projects/{project}/services";

export type Figures = RowOf<typeof figuresPath>;

export const figuresQuery = (params: Params<"get", typeof figuresPath>) => readEvents(figuresPath, params);

export function useFigures(
  params: Params<"get", typeof figuresPath>,
  options?: { enabled?: boolean; gcTime?: number },
) {
  return useQuery({ ...figuresQuery(params), ...options });
}

/** Rollups have nothing finer than a minute. */
export const stepText = (range: Range, buckets: number) => durationText(Math.max(minute, stepFor(range, buckets)));

/** A search of the rollups as one of spans or logs, which have the version in their resource. */
export function searchOfEvents(search: string): string {
  return tokenise(search)
    .filter(({ kind, field }) => kind === "field" && field === "version")
    .reduceRight((text, { from, to }) => `${text.slice(0, from)}service.version:${text.slice(to)}`, search);
}
