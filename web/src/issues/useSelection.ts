import { useState } from "react";
import { useKeys } from "../ui/hooks";
import type { Issue } from "./issue";
import { useCursor } from "./useCursor";

export type Selection = ReturnType<typeof useSelection>;

/** The issues that are ticked, and the one that the keyboard is on. */
export function useSelection(issues: Issue[], mayTick: boolean) {
  const [tickedIds, setTicked] = useState<ReadonlySet<number>>(new Set());
  const [anchor, setAnchor] = useState<number>();
  const { current, pointAt, move, leave } = useCursor(issues);

  const toggle = (issue: Issue, fromAnchor = false) => {
    const ends = [issue.id, (fromAnchor && anchor) || issue.id].map((end) => issues.findIndex(({ id }) => id === end));
    const run = ends.includes(-1) ? [issue] : issues.slice(Math.min(...ends), Math.max(...ends) + 1);
    const ids = new Set(run.map(({ id }) => id));
    setTicked(tickedIds.has(issue.id) ? tickedIds.difference(ids) : tickedIds.union(ids));
    setAnchor(issue.id);
  };
  const ticked = issues.filter(({ id }) => tickedIds.has(id));
  const clear = () => setTicked(new Set());
  useKeys({
    j: move(1),
    k: move(-1),
    x: mayTick && current ? () => toggle(current) : undefined,
    Escape: ticked.length > 0 ? clear : current && leave,
  });

  return {
    mayTick,
    current,
    pointAt,
    ticked,
    /** What an action applies to. */
    targets: ticked.length === 0 && current ? [current] : ticked,
    isTicked: ({ id }: Issue) => tickedIds.has(id),
    toggle,
    toggleAll: () => setTicked(new Set(ticked.length > 0 ? [] : issues.map(({ id }) => id))),
    untick: (ids: ReadonlySet<number>) => setTicked((all) => all.difference(ids)),
    clear,
  };
}
