import { useEffect, useState } from "react";
import type { Issue } from "./issue";

export const rowLinkId = (id: number) => `issue-${id}`;

const linkOf = (id = 0) => document.getElementById(rowLinkId(id));

const openedSlot = "plimsoll.opened-issue";

/** Makes the list start at this issue the next time that it is shown. */
export const noteOpened = ({ id }: Issue) => sessionStorage.setItem(openedSlot, String(id));

/** The issue that the keyboard is on. Its link has the focus, so Enter opens it. */
export function useCursor(issues: Issue[]) {
  // The issue, and then those that take its place if it leaves the list: a new read may have put them in any order.
  const [heirs, setHeirs] = useState<number[]>([]);
  const ids = issues.map(({ id }) => id);
  const currentId = heirs.find((id) => ids.includes(id));
  const index = ids.indexOf(currentId ?? 0);

  useEffect(() => linkOf(currentId)?.focus(), [currentId]);
  useEffect(() => {
    linkOf(Number(sessionStorage.getItem(openedSlot)))?.focus();
    sessionStorage.removeItem(openedSlot);
  }, []);

  const goTo = (at: number) => {
    if (issues[at]) setHeirs([...ids.slice(at), ...ids.slice(0, at).reverse()]);
  };
  return {
    current: issues[index],
    pointAt: (issue: Issue) => goTo(ids.indexOf(issue.id)),
    move: (by: number) => () => goTo(index < 0 ? 0 : index + by),
    leave() {
      linkOf(currentId)?.blur();
      setHeirs([]);
    },
  };
}
