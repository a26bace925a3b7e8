import { useSyncExternalStore } from "react";

// Answers are cached and built on each other, so any of them may be partial until all have been read again.
let missing: string | null = null;
let partialAnswers = 0;
const listeners = new Set<() => void>();

function set(shards: string | null) {
  missing = shards;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** The shards that a response is without, separated by commas. */
export const missingIn = (response: Response) => response.headers.get("X-Plimsoll-Missing-Shards");

export function noteMissing(response: Response) {
  const shards = missingIn(response);
  if (!shards) return;
  partialAnswers++;
  set(shards);
}

/** Forgets what was missing, if nothing is while `readAgain` replaces every answer. */
export async function makeWhole(readAgain: () => Promise<unknown>) {
  const before = partialAnswers;
  await readAgain();
  if (partialAnswers === before) set(null);
}

export const useMissingShards = () => useSyncExternalStore(subscribe, () => missing)?.split(",");
