import { useCallback, useEffect, useEffectEvent, useState, useSyncExternalStore } from "react";

export function useMedia(query: string): boolean {
  const subscribe = useCallback(
    (listener: () => void) => {
      const media = matchMedia(query);
      media.addEventListener("change", listener);
      return () => media.removeEventListener("change", listener);
    },
    [query],
  );
  return useSyncExternalStore(subscribe, () => matchMedia(query).matches);
}

/** The width at which the style sheets change to one column. */
export const usePhone = () => useMedia("(max-width: 760px)");

/** The value once it has stopped changing. */
export function useSettled<Value>(value: Value, ms = 150): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}

/** Scrolls a list to the option with this id, whenever that changes. */
export function useInView(id: string) {
  useEffect(() => {
    document.getElementById(id)?.scrollIntoView({ block: "nearest" });
  }, [id]);
}

const takesKeys =
  "input:not([type=checkbox], [type=radio]), textarea, select, [contenteditable], [role=dialog], [role=menu]";

/** Runs an action for a key, such as "j" or "Mod+k". Plain keys do nothing while the user types. */
export function useKeys(actions: Partial<Record<string, () => void>>) {
  const handle = useEffectEvent((event: KeyboardEvent) => {
    const modified = event.metaKey || event.ctrlKey;
    const action = actions[modified ? `Mod+${event.key}` : event.key];
    const typing = event.target instanceof Element && event.target.closest(takesKeys);
    if (!action || event.defaultPrevented || event.altKey || (typing && !modified)) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => handle(event);
    document.addEventListener("keydown", listener);
    return () => document.removeEventListener("keydown", listener);
  }, []);
}

/** j and k move the focus among some links, so that Enter follows one. */
export function useLinkKeys(selector: string) {
  const move = (by: number) => () => {
    const links = [...document.querySelectorAll<HTMLElement>(selector)];
    const at = links.indexOf(document.activeElement as HTMLElement);
    links[at < 0 ? 0 : at + by]?.focus();
  };
  useKeys({ j: move(1), k: move(-1) });
}

export function useTitle(...parts: (string | undefined)[]) {
  const title = [...parts.filter(Boolean), "Plimsoll"].join(" · ");
  useEffect(() => {
    document.title = title;
  }, [title]);
}
