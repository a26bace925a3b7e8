import { createContext, use, useMemo, useState } from "react";
import { parseExactly } from "../../api/json";
import { classes, counted } from "../../ui/text";

/** What the search looks for, to be marked. */
export const MatcherContext = createContext<RegExp | undefined>(undefined);

// An element for each match of a longer text would be too many.
const longestMarked = 200_000;
const longestOneLine = 72;

/** JSON with indents, or undefined for any other text. */
function indented(text: string): string | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    const value = parseExactly(text);
    return text.length > longestOneLine ? JSON.stringify(value, null, 2) : text;
  } catch {
    return undefined;
  }
}

/** A sender's text, as text. It is cut short until the rest is asked for, unless the search matches there. */
export function LongText({ text: given, lines = 12 }: { text: string; lines?: number }) {
  const matcher = use(MatcherContext);
  const json = useMemo(() => indented(given), [given]);
  const text = json ?? given;
  const start = text
    .slice(0, 100 * lines)
    .split("\n", lines)
    .join("\n");
  const isLong = text.length - start.length > 80;
  const [wanted, setOpen] = useState<boolean>();
  const isOpen =
    wanted ?? Boolean(matcher && !matcher.test(start) && text.length < longestMarked && matcher.test(text));
  const shown = isLong && !isOpen ? `${start.toWellFormed()}…` : text;
  const pieces = matcher && shown.length < longestMarked ? shown.split(matcher) : [shown];
  return (
    <div className="long-text">
      <p className={classes(json && "mono")} dir="auto">
        {/* biome-ignore lint/suspicious/noArrayIndexKey: the pieces have only their places */}
        {pieces.map((piece, index) => (index % 2 ? <mark key={index}>{piece}</mark> : piece))}
      </p>
      {isLong && (
        <button type="button" className="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Show less" : `Show all ${counted(given.length, "character")}`}
        </button>
      )}
    </div>
  );
}
