export interface Token {
  from: number;
  to: number;
  /** editor.css has the kinds that get a colour. */
  kind: string;
}

/** The part of a text that a suggestion would replace. A language adds what its suggestions depend on, as JSON. */
export interface Gap {
  from: number;
  to: number;
  typed: string;
  /** What goes there, such as "Labels". */
  title: string;
  /** Its suggestions show before any of it is typed. */
  eager?: boolean;
}

export interface Suggestion {
  text: string;
  /** What fills the gap, unless it is the text. */
  insert?: string;
  /** A word or a figure at the end of its row. */
  detail?: string;
  /** Shown below the list while it is the active one. */
  note?: string;
  /** It leaves another gap, such as a field's value. */
  continues?: boolean;
}

/** What an input needs to know to colour and complete a text. */
export interface Language<G extends Gap = Gap> {
  /** Differs whenever the suggestions may. */
  key: unknown;
  tokenise(text: string): Token[];
  gapAt(text: string, caret: number): G | undefined;
  suggest(gap: G): Promise<{ rows: Suggestion[]; truncated?: boolean }>;
}

/** Why a text is refused, and where if that is known. */
export interface Fault {
  offset?: number;
  detail: string;
}

/** The index in a text of a line and column, which servers count in characters and from 1. */
export function offsetOf(text: string, line: number, column: number): number {
  const lines = text.split("\n");
  const start = [...(lines[line - 1] ?? "")].slice(0, column - 1).join("");
  return [...lines.slice(0, line - 1), start].join("\n").length;
}

/** Cuts a text by the first of some sticky patterns that matches at each place. What none matches is passed over. */
export function scan<Kind extends string>(text: string, patterns: [Kind, RegExp][]) {
  const tokens: (Token & { kind: Kind; text: string })[] = [];
  for (let from = 0; from < text.length; from = Math.max(from + 1, tokens.at(-1)?.to ?? 0)) {
    for (const [kind, pattern] of patterns) {
      pattern.lastIndex = from;
      const found = pattern.exec(text)?.[0];
      if (!found) continue;
      tokens.push({ kind, text: found, from, to: from + found.length });
      break;
    }
  }
  return tokens;
}

const shownSuggestions = 50;

/** The first of the candidates that contain what was typed, led by those that start with it. */
export function bestOf(candidates: Suggestion[], typed: string) {
  const place = ({ text }: Suggestion) => text.toLowerCase().indexOf(typed.toLowerCase());
  const rows = [...candidates.filter((row) => place(row) === 0), ...candidates.filter((row) => place(row) > 0)];
  return { rows: rows.slice(0, shownSuggestions), truncated: rows.length > shownSuggestions };
}
