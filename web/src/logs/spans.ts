import Anser from "anser";
import type { CSSProperties } from "react";

/** A stretch of a message that looks the same throughout. */
export interface Span {
  text: string;
  style?: CSSProperties;
  isMatch?: boolean;
}

/** Splits text at a terminal's colour codes, and drops them along with its other commands. */
export function ansiSpans(text: string): Span[] {
  if (!text.includes("\x1b")) return [{ text }];
  return Anser.ansiToJson(text, { remove_empty: true }).map(({ content, fg, bg, decorations }) => ({
    text: content.replaceAll("\x1b", ""),
    style: {
      // Only the hue is the sender's, since its terminal's background may be the opposite of this page's.
      color: fg ? `oklch(from rgb(${fg}) var(--ansi-lightness) min(c, 0.15) h)` : undefined,
      background: bg ? `rgb(from rgb(${bg}) r g b / 0.12)` : undefined,
      fontWeight: decorations.includes("bold") ? 700 : undefined,
      fontStyle: decorations.includes("italic") ? "italic" : undefined,
      textDecoration: decorations.includes("underline") ? "underline" : undefined,
    },
  }));
}

export const withoutColours = (text: string) =>
  ansiSpans(text)
    .map((span) => span.text)
    .join("");

/** Finds any of a search's words in any letter case. An end without a star does not match inside a word. */
export function matcherOf(words: string[][]): RegExp | undefined {
  const patterns = words.map((pieces) => {
    const opening = /^[a-z0-9]/i.test(pieces[0] ?? "") ? "(?<![a-z0-9])" : "";
    const closing = /[a-z0-9]$/i.test(pieces.at(-1) ?? "") ? "(?![a-z0-9])" : "";
    const escaped = pieces.filter(Boolean).map((piece) => piece.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    // Joining the pieces with a wildcard could backtrack for minutes on a long line.
    return escaped.map(
      (piece, index) => (index === 0 ? opening : "") + piece + (index === escaped.length - 1 ? closing : ""),
    );
  });
  const longestFirst = patterns.flat().sort((a, b) => b.length - a.length);
  return words.length > 0 ? new RegExp(`(${longestFirst.join("|")})`, "iu") : undefined;
}

export function markMatches(spans: Span[], matcher?: RegExp): Span[] {
  if (!matcher) return spans;
  return spans.flatMap(({ text, style }) =>
    text.split(matcher).map((text, index) => ({ text, style, isMatch: index % 2 === 1 })),
  );
}

/** Cuts spans into lines. A colour carries on over a line break, as it does in a terminal. */
export function spanLines(spans: Span[]): Span[][] {
  const lines: Span[][] = [[]];
  for (const span of spans) {
    for (const [index, text] of span.text.split(/\r?\n/).entries()) {
      if (index > 0) lines.push([]);
      lines.at(-1)?.push({ ...span, text });
    }
  }
  return lines;
}
