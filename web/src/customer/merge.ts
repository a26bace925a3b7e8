import type { CustomerEvent } from "./source";

/** What the feed lists outside debug mode. */
export const isNotable = ({ outcome, milestone }: CustomerEvent) =>
  milestone || outcome === "failed" || outcome === "warning";

/**
 * Stored events and live arrivals, each once, newest first. An arrival from before the last stored one is left to
 * the page that has it, so that the list has no gap.
 */
export function merge(stored: CustomerEvent[], arrived: CustomerEvent[], hasOlder: boolean): CustomerEvent[] {
  const timeOf = (event: CustomerEvent) => Date.parse(event.time);
  const known = new Set(stored.map(({ id }) => id));
  const last = hasOlder ? stored.at(-1) : undefined;
  const fresh = arrived.filter((event) => !known.has(event.id) && (!last || timeOf(event) >= timeOf(last)));
  const once = new Map([...fresh.toReversed(), ...stored].map((event) => [event.id, event]));
  return [...once.values()].sort((a, b) => timeOf(b) - timeOf(a));
}
