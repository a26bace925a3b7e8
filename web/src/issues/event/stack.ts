import type { Exception, Frame } from "./event";

/** A frame as it is listed. `depth` counts from the one that raised. */
export interface Call {
  frame: Frame;
  depth: number;
  /** How often it stands in a row. */
  times: number;
}

export const placeOf = ({ filename, module }: Frame) => filename || module;

const positionOf = ({ line, column }: Frame) => (line ? `:${line}${column ? `:${column}` : ""}` : "");

export const locationOf = (frame: Frame) => placeOf(frame) + positionOf(frame);

/** The newest call first, with a call of itself listed once. */
export function callsOf(frames: Frame[]): Call[] {
  const calls: Call[] = [];
  frames.toReversed().forEach((frame, depth) => {
    const last = calls.at(-1);
    const repeats =
      frame.line && last?.frame.function === frame.function && locationOf(last?.frame ?? frame) === locationOf(frame);
    if (last && repeats) last.times++;
    else calls.push({ frame, depth, times: 1 });
  });
  return calls;
}

export interface Run {
  depth: number;
  isFolded: boolean;
  calls: Call[];
}

/** Folds each run of vendors' calls. A stack without any of the application's has nothing else to show, so it stays open. */
export function runsOf(calls: Call[]): Run[] {
  const hasOwn = calls.some(({ frame }) => frame.in_app);
  const runs: Run[] = [];
  for (const call of calls) {
    const [last, isFolded] = [runs.at(-1), hasOwn && !call.frame.in_app];
    if (last?.isFolded === isFolded) last.calls.push(call);
    else runs.push({ depth: call.depth, isFolded, calls: [call] });
  }
  return runs;
}

/** A chain of exceptions as text to paste, the raised one first. */
export function chainText(exceptions: Exception[]): string {
  const textOf = ({ type, value, frames }: Exception) => {
    const calls = frames.toReversed().map((frame) => `    at ${frame.function || "?"} (${locationOf(frame) || "?"})`);
    return [[type, value].filter(Boolean).join(": "), ...calls].join("\n");
  };
  return exceptions.toReversed().map(textOf).join("\nCaused by: ");
}
