import { elapsedText } from "../time/format";
import { percentText, shortText } from "../ui/text";
import "../spans/spans.css";

interface Counts {
  count: number;
  errors: number;
}

export const errorShare = ({ count, errors }: Counts) => (count > 0 ? errors / count : 0);

/** The class that colours a share of errors. A few stray ones get none, or they would colour all of a busy system. */
export const toneOf = (share: number) => (share >= 0.05 ? "failing" : share >= 0.01 ? "worrying" : undefined);

export function rateText(perSecond: number): string {
  if (perSecond > 0 && perSecond < 0.01) return "<0.01/s";
  return `${shortText(Number(perSecond.toFixed(2)))}/s`;
}

export const latencyText = (ms?: number | null) => (ms == null ? "–" : elapsedText(ms));

export function ErrorShare(counts: Counts) {
  const share = errorShare(counts);
  return <span className={share ? toneOf(share) : "muted"}>{percentText(share)}</span>;
}
