import { useQuery } from "@tanstack/react-query";
import { useSearch } from "@tanstack/react-router";
import { useState } from "react";
import { queryClient } from "../api/queries";
import { useProject } from "../api/session";
import { useSubject } from "../explore/subject";
import { now } from "../time/clock";
import { type Range, type RangeText, rangeText, resolveRange, second, stepFor } from "../time/range";
import { catalogueQuery } from "./catalogue";
import { queryOf, recipeOf } from "./recipes";

/** The places in the address of a page's queries. */
export const queryKeys = ["q", "q2", "q3", "q4"] as const;

type State = Partial<Record<(typeof queryKeys)[number] | "from" | "to" | "find" | "view" | "sort", string>>;

export type Page = ReturnType<typeof usePage>;

export const stepOf = (range: Range) => Math.max(second, stepFor(range, 300));

export function usePage() {
  const project = useProject().id;
  const state: State = useSearch({ strict: false });
  const subject = useSubject(state);
  const { range, update } = subject;
  const step = stepOf(range);
  const catalogue = useQuery(catalogueQuery(project, range));
  const queries = queryKeys.flatMap((key) => state[key] ?? []);
  const recipes = queries.map((query) => catalogue.data && recipeOf(query, catalogue.data, step));
  const [blankAfter, setBlankAfter] = useState<string>();
  // An input that was added stays blank only until the queries change.
  const inputs = queries.length === 0 || blankAfter === queries.join("\n") ? [...queries, ""] : queries;
  const stateOf = (queries: string[]) => Object.fromEntries(queryKeys.map((key, index) => [key, queries[index]]));

  /** The window of a query that was chosen, and not written, follows the range. */
  const moveTo = (chosen: RangeText) => {
    const newStep = stepOf(resolveRange(chosen, now()) ?? range);
    const followed = queries.map((query, index) => (recipes[index] ? queryOf(recipes[index], newStep) : query));
    update({ ...chosen, ...stateOf(followed) });
  };
  /** The address with one query changed. An empty one is left out, and one past the last is added. */
  const withQuery = (index: number, query: string) => ({
    ...state,
    ...stateOf(queries.toSpliced(index, 1, query).filter(Boolean)),
    view: state.view === "table" ? state.view : undefined,
  });
  const refresh = () => {
    // Names are kept for whole minutes, so a new moment alone would not bring new ones.
    queryClient.invalidateQueries({ queryKey: ["events", "promql"], refetchType: "none" });
    subject.refresh();
  };
  return {
    ...subject,
    refresh,
    project,
    step,
    catalogue,
    queries,
    recipes,
    /** The text of each input, of which the last may be blank. */
    inputs,
    addInput: () => setBlankAfter(queries.join("\n")),
    moveTo,
    goTo: (chosen: Range) => moveTo(rangeText(chosen)),
    withQuery,
    setQuery(index: number, query: string) {
      setBlankAfter(undefined);
      if (query === queries[index]) return refresh();
      update(withQuery(index, query));
    },
  };
}
