// Puts the values of variables into queries. A value is only ever text: whatever is in it, it adds no syntax.
import { tokenise as tokenisePromql, writeName, writeString } from "../metrics/tokens";
import { withoutClause } from "../search/edit";
import { type Token, tokenise, unquote, writeField, writeValue } from "../search/tokens";

/** What is chosen for each variable. One with no value filters nothing. */
export type Values = ReadonlyMap<string, string[]>;

const reference = /\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})/g;

// Below the server's limit on the terms of a search.
const mostCombinations = 250;

/** The variables that a text uses. A dollar sign before any other name is just text. */
const usedIn = (text: string, values: Values) => [
  ...new Set([...text.matchAll(reference)].map(([, a, b]) => a ?? b ?? "").filter((name) => values.has(name))),
];

/** The text for each combination of its variables' values, of which there are none if one has no value. */
function expand(text: string, values: Values, write = (value: string) => value): string[] {
  let combinations = [new Map<string, string>()];
  for (const name of usedIn(text, values)) {
    const own = values.get(name) ?? [];
    if (combinations.length * own.length > mostCombinations)
      throw new Error(`${text} stands for more than ${mostCombinations} values; choose fewer`);
    combinations = combinations.flatMap((chosen) => own.map((value) => new Map(chosen).set(name, write(value))));
  }
  return combinations.map((chosen) => text.replace(reference, (whole, a, b) => chosen.get(a ?? b) ?? whole));
}

function expandToOne(text: string, values: Values, write?: (value: string) => string): string {
  const [only, ...others] = expand(text, values, write);
  if (only === undefined || others.length > 0) throw new Error(`${text} needs exactly one value here; choose one`);
  return only;
}

const escapeRegexp = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

type Edit = { from: number; to: number; text: string };

const withEdits = (text: string, edits: Edit[]) =>
  edits.reduceRight((edited, edit) => edited.slice(0, edit.from) + edit.text + edited.slice(edit.to), text);

/** For a title, where several values are a list. */
export const bindText = (text: string, values: Values) =>
  text.replace(reference, (whole, a, b) => (values.has(a ?? b) ? values.get(a ?? b)?.join(", ") || "all" : whole));

/** For a list of fields, where a variable adds one for each of its values. */
export const bindFields = (fields: string[], values: Values) => fields.flatMap((field) => expand(field, values));

export function bindAggregate(agg: string, values: Values): string {
  const [, name, argument] = /^([^(]+)\((.*)\)$/s.exec(agg) ?? [];
  if (!argument || usedIn(argument, values).length === 0) return agg;
  if (name === "ratio") return `ratio(${bindSearch(argument, values) || "*"})`;
  return `${name}(${writeField(expandToOne(unquote(argument), values))})`;
}

/** A term with several values matches any of them, and one with no value is left out, with its negation. */
export function bindSearch(search: string, values: Values): string {
  const tokens = tokenise(search);
  const edits = tokens.flatMap((token, index): Edit[] => {
    if (usedIn(token.text, values).length === 0) return [];
    const { from, to, kind } = token;
    if (kind === "field") return [];
    const terms = termsOf(token, values);
    // In brackets nothing can be taken for a keyword, or for the rest of a URL.
    const isSimple = terms.length === 1 && !token.text.includes("*");
    if (terms.length > 0) return [{ from, to, text: isSimple ? terms.join("") : `(${terms.join(" OR ")})` }];
    return [leaveOut(tokens, index)];
  });
  if (edits.length === 0) return search;
  return withoutClause(withEdits(search, edits), "*");
}

function leaveOut(tokens: Token[], index: number): Edit {
  let [first, last] = [index, index];
  for (;;) {
    const [before, after] = [tokens[first - 1], tokens[last + 1]];
    if (before?.kind === "open" && after?.kind === "close") last++;
    else if (before?.kind !== "field" && before?.kind !== "minus" && before?.text !== "NOT") break;
    first--;
  }
  return { from: tokens[first]?.from ?? 0, to: tokens[last]?.to ?? 0, text: " * " };
}

function termsOf({ text, kind }: Token, values: Values): string[] {
  const inQuotes = (value: string) => value.replace(/["\\]/g, "\\$&");
  if (text.startsWith('~"')) return expand(text, values, (value) => escapeRegexp(value).replaceAll('"', '\\"'));
  if (kind === "pattern" || text.startsWith('"')) return expand(text, values, inQuotes);
  if (kind === "value" && /^[<>[]/.test(text)) return expand(text, values, asBound);
  if (/^(?:\\.|[^*\\])*\*/s.test(text)) return expand(text, values, inWildcard);
  return expand(unquote(text), values).map(writeValue);
}

function asBound(value: string): string {
  if (!/^[\w.+-]+$/.test(value.trim())) throw new Error(`“${value}” cannot be compared with; it must be a number`);
  return value.trim();
}

function inWildcard(value: string): string {
  if (/[^\S ]/.test(value)) throw new Error("a value with a tab or a line break cannot be part of a wildcard");
  return value.replace(/[\\*:()"~<>[ -]/g, "\\$&");
}

const numberOrDuration = /^(?:-?\d+(?:\.\d+)?(?:e[+-]?\d+)?|(?:\d+(?:ms|[smhdwy]))+)$/;

/** A matcher with several values matches any of them, and one with no value matches everything. */
export function bindPromql(query: string, values: Values): string {
  const tokens = tokenisePromql(query);
  const edits = tokens.flatMap(({ kind, text, from, to, within }, index): Edit[] => {
    if (kind === "comment" || usedIn(text, values).length === 0) return [];
    const operator = tokens[index - 1];
    if (kind === "value" && within === "matchers" && operator && /^(=|!=|=~|!~)$/.test(operator.text))
      return [{ from: operator.from, to, text: matcherOf(operator.text, asDoubleQuoted(text), values) }];
    if (kind === "value") return [{ from, to, text: expandToOne(asDoubleQuoted(text), values, inString) }];
    if (within === "labels") {
      const labels = expand(text, values).map(writeName);
      // A comma may end such a list, but not start it.
      const comma = labels.length === 0 && tokens[index + 1]?.text === "," ? tokens[index + 1] : undefined;
      return [{ from, to: comma?.to ?? to, text: labels.join(", ") }];
    }
    const value = expandToOne(text, values).trim();
    if (!numberOrDuration.test(value))
      throw new Error(`${text} is “${value}”, but outside quotes it must be a number or a duration`);
    return [{ from, to, text: value }];
  });
  return withEdits(query, edits);
}

const inString = (text: string) => writeString(text).slice(1, -1);

/** The same string in double quotes, so that there is one way to escape what goes into it. */
function asDoubleQuoted(text: string): string {
  if (text.startsWith('"')) return text;
  if (text.startsWith("`")) return writeString(text.slice(1, -1));
  const requoted: Partial<Record<string, string>> = { "\\'": "'", '"': '\\"' };
  return `"${text.slice(1, -1).replace(/\\.|"/g, (piece) => requoted[piece] ?? piece)}"`;
}

function matcherOf(operator: string, quoted: string, values: Values): string {
  const isRegexp = operator.endsWith("~");
  const strings = expand(quoted, values, (value) => inString(isRegexp ? escapeRegexp(value) : value));
  if (strings.length === 0) return '=~".*"';
  if (strings.length === 1) return operator + strings[0];
  // Within a string the escapes of a regular expression are doubled. A string's own, such as \n, stay.
  const asRegexp = (inner: string) =>
    inner.replace(/\\.|./gs, (piece) =>
      piece === "\\\\" ? piece + piece : piece.length > 1 ? piece : inString(escapeRegexp(piece)),
    );
  const alternatives = strings.map((text) => (isRegexp ? text.slice(1, -1) : asRegexp(text.slice(1, -1))));
  return `${operator.startsWith("!") ? "!~" : "=~"}"${alternatives.join("|")}"`;
}
