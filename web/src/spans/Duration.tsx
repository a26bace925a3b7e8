import { elapsedText } from "../time/format";
import type { SpanRow } from "./signal";
import { statusColour } from "./status";

/** A span's duration, with a bar that sets it against the longest of its list. */
export function Duration({ row, longest }: { row: SpanRow; longest: number }) {
  const share = longest > 0 ? row.duration_ms / longest : 0;
  return (
    <span className="duration">
      {elapsedText(row.duration_ms)}
      <span style={{ width: `${100 * share}%`, background: statusColour(row.status) }} />
    </span>
  );
}

export const longestOf = (rows: SpanRow[]) => rows.reduce((most, row) => Math.max(most, row.duration_ms), 0);
