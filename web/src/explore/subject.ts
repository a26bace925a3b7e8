import { useNavigate } from "@tanstack/react-router";
import { useCallback, useMemo, useState } from "react";
import { queryClient } from "../api/queries";
import { useProject } from "../api/session";
import { allOf, term } from "../search/edit";
import { now } from "../time/clock";
import { defaultFrom, hour, type Range, rangeText, resolveRange } from "../time/range";

export type SubjectState = Partial<Record<"q" | "env" | "from" | "to" | "live", string>>;

export type Subject<State extends SubjectState = SubjectState> = ReturnType<typeof useSubject<State>>;

const liveRefreshMs = 3000;

/** Which events a page is about: the search, the environment and the time in its address. */
export function useSubject<State extends SubjectState>(state: State) {
  const project = useProject().id;
  const navigate = useNavigate();
  const update = useCallback(
    (change: Partial<State> | SubjectState, replace = false) =>
      void navigate({ to: ".", search: (current) => ({ ...current, ...change }), replace }),
    [navigate],
  );

  const { q = "", env, from, to, live } = state;
  const [moment, pinAgain] = usePinnedNow([q, env, from, to, live].join("\n"));
  const resolved = useMemo(() => resolveRange({ from, to }, moment), [from, to, moment]);
  const range = useMemo(() => resolved ?? { from: moment - hour, to: moment }, [resolved, moment]);
  /** The parameters that make a read cover the chosen range and environment, and this search. */
  const select = (search: string) => ({
    project,
    q: allOf(env && term("environment", env), search),
    ...(live ? { from: from ?? defaultFrom, to: "now" } : rangeText(range)),
  });
  const refresh = () => {
    pinAgain();
    // Where a new moment does not change the question, the last answer would be given again.
    if (live || (to && !to.startsWith("now"))) queryClient.resetQueries({ queryKey: ["events"] });
  };

  const goTo = (chosen: Range) => update({ ...rangeText(chosen), live: undefined });

  return {
    state,
    update,
    q,
    range,
    /** What "now" is on this page. */
    moment,
    isRangeUnreadable: !resolved,
    refresh,
    /** For counts, which move along during a live tail. */
    refetchInterval: live ? liveRefreshMs : undefined,
    select,
    selection: select(q),
    search: (search: string, change?: Partial<State>) => update({ q: search, ...change }),
    goTo,
    /** The bars at either end of a chart reach past the range, and count only what is within it. */
    zoom: ({ from, to }: Range) =>
      goTo(live ? { from, to } : { from: Math.max(from, range.from), to: Math.min(to, range.to) }),
  };
}

/** One moment for "now" until the question changes, so that the list, the chart and the counts agree. */
function usePinnedNow(question: string) {
  const [pinned, pin] = useState({ question, moment: now() });
  if (pinned.question !== question) pin({ question, moment: now() });
  return [pinned.moment, () => pin({ question, moment: now() })] as const;
}
