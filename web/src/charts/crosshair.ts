import { useSyncExternalStore } from "react";

const listeners = new Set<() => void>();
let pointedAt: number | undefined;

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Tells the page's other charts which moment the pointer is on. */
export function pointAt(time?: number) {
  if (time === pointedAt) return;
  pointedAt = time;
  for (const listener of listeners) listener();
}

export const usePointedTime = () => useSyncExternalStore(subscribe, () => pointedAt);
