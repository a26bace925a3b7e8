import { elapsedText } from "../time/format";
import { percentText, shortText } from "../ui/text";
import "../spans/spans.css";

interface Counts {
  count: number;
  errors: number;
}

// Below this a few stray errors would colour every row of a busy system.
const worryingShare = 0.01;

export const errorShare = ({ count, errors }: Counts) => (count > 0 ? errors / count : 0);

export const isWorrying = (share: number) => share >= worryingShare;

export function rateText(perSecond: number): string {
  if (perSecond > 0 && perSecond < 0.01) return "<0.01/s";
  return `${shortText(Number(perSecond.toFixed(2)))}/s`;
}

export const latencyText = (ms?: number | null) => (ms == null ? "–" : elapsedText(ms));

export function ErrorShare(counts: Counts) {
  const share = errorShare(counts);
  return <span className={isWorrying(share) ? "failing" : share ? undefined : "muted"}>{percentText(share)}</span>;
}
