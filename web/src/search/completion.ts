import type { Gap, Language } from "../editor/language";
import { shortText } from "../ui/text";
import { settledPart } from "./edit";
import type { Searched } from "./SyntaxHelp";
import { tokenise, unquote, writeField, writeValue } from "./tokens";

export interface Suggestions {
  rows: { text: string; count?: number }[];
  truncated: boolean;
}

/** Where a search bar learns what there is to search for. */
export interface Suggester {
  /** Differs whenever the answers may. */
  key: unknown;
  searched: Searched;
  fields(contains: string): Promise<Suggestions>;
  values(field: string, contains: string, search: string): Promise<Suggestions>;
}

interface SearchGap extends Gap {
  /** Whose value goes there. Without one, a field's name does. */
  field?: string;
  /** What the rest of the search narrows the values to. */
  context: string;
  endsSearch: boolean;
}

export function gapAt(search: string, caret: number): SearchGap | undefined {
  const token = tokenise(search).findLast(({ from }) => from < caret);
  const touches = token !== undefined && token.to >= caret;
  const isTyped = touches && (token.kind === "text" || token.kind === "value");
  const { from, to } = isTyped ? token : { from: caret, to: caret };
  const awaitsValue =
    token?.kind === "field" ? token.to === caret : token?.kind === "open" || token?.kind === "keyword";
  const field = isTyped || awaitsValue ? token?.field : undefined;

  const isInside = token !== undefined && !isTyped && token.to > caret;
  const isFinished = touches && ["close", "keyword", "pattern"].includes(token.kind);
  if (isInside || isFinished || field === "message" || /^[~<>=[]|\*/.test(search.slice(from, to))) return undefined;
  const context = field ? settledPart(search, field) : "";
  return {
    from,
    to,
    typed: unquote(search.slice(from, caret)),
    title: field ? `Values of ${field}` : "Fields",
    eager: Boolean(field),
    field,
    context,
    endsSearch: to === search.length && !token?.depth,
  };
}

/** The text that puts a suggestion in a gap. */
export function fillingOf({ field, endsSearch }: SearchGap, suggestion: string): string {
  return field ? writeValue(suggestion) + (endsSearch ? " " : "") : `${writeField(suggestion)}:`;
}

export const searchLanguage = (suggester: Suggester): Language<SearchGap> => ({
  key: suggester.key,
  tokenise,
  gapAt,
  async suggest(gap) {
    const found = await (gap.field ? suggester.values(gap.field, gap.typed, gap.context) : suggester.fields(gap.typed));
    const rows = found.rows.map(({ text, count }) => ({
      text,
      insert: fillingOf(gap, text),
      detail: count === undefined ? undefined : shortText(count),
      continues: !gap.field,
    }));
    return { rows, truncated: found.truncated };
  },
});
