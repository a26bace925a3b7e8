import { useQuery } from "@tanstack/react-query";
import { type KeyboardEvent, type RefObject, useState } from "react";
import { useSettled } from "../ui/hooks";
import type { Gap, Language } from "./language";

const askAfterMs = 80;

export type Completion = ReturnType<typeof useCompletion>;

/** Suggests what may go in the place where the user is typing. */
export function useCompletion(input: RefObject<HTMLTextAreaElement | null>, language: Language) {
  const [gap, setGap] = useState<Gap>();
  // Nothing is active at first, so that Enter is about what was typed.
  const [active, setActive] = useState(-1);
  const asked = useSettled(gap, askAfterMs);
  const found = useQuery({
    queryKey: ["events", "suggestions", language.key, asked?.title, { ...asked, from: 0, to: 0 }],
    queryFn: () => language.suggest(asked as Gap),
    enabled: asked !== undefined,
    // The last answer goes on serving for the same kind of gap. Typing works without any, so a failure is not shown.
    placeholderData: (last, query) => (query?.queryKey[3] === asked?.title ? last : undefined),
    retry: false,
  }).data;
  const typed = gap?.typed.toLowerCase() ?? "";
  const rows =
    gap && gap.title === asked?.title
      ? (found?.rows ?? []).filter(({ text }) => text.toLowerCase().includes(typed))
      : [];

  const close = () => setGap(undefined);
  /** Unless `always`, it keeps quiet between terms. */
  const open = (always = false) => {
    const at = input.current ? language.gapAt(input.current.value, input.current.selectionEnd) : undefined;
    setGap(always || at?.eager || at?.typed ? at : undefined);
    setActive(-1);
  };
  const accept = (index: number) => {
    const row = rows[index];
    if (!gap || !row) return;
    input.current?.setSelectionRange(gap.from, gap.to);
    document.execCommand("insertText", false, row.insert ?? row.text); // the only way that keeps the undo history
    if (!row.continues) close();
  };

  /** Reports whether the key was completion's. */
  const takeKey = ({ key, shiftKey, ctrlKey }: KeyboardEvent): boolean => {
    if (["ArrowLeft", "ArrowRight", "Home", "End"].includes(key)) close();
    if (key === " " && ctrlKey) open(true);
    else if (rows.length === 0) return false;
    else if (key === "ArrowDown") setActive((active + 1) % rows.length);
    else if (key === "ArrowUp") setActive((active > 0 ? active : rows.length) - 1);
    else if (key === "Tab" && !shiftKey) accept(Math.max(active, 0));
    else if (key === "Enter" && rows[active]) accept(active);
    else if (key === "Escape") close();
    else return false;
    return true;
  };

  return { gap, rows, truncated: found?.truncated, active, open, close, accept, takeKey };
}
