import { literalOf, type Token, tokenise, unquote, writeField, writeValue } from "./tokens";

/** One of the things that a search requires. */
interface Clause {
  text: string;
  negated: boolean;
  tokens: Token[];
  /** Only for field:value and field:(a OR b), which clicks can edit. */
  choice?: { field: string; values: string[] };
}

function clausesOf(search: string): Clause[] {
  const tokens = tokenise(search);
  if (tokens.some(({ text, kind, depth }) => kind === "keyword" && text === "OR" && depth === 0)) {
    return [{ text: `(${search.trim()})`, negated: false, tokens }];
  }
  const clauses: Clause[] = [];
  let start = 0;
  tokens.forEach((token, index) => {
    if (index === start && index > 0 && token.text === "AND" && index < tokens.length - 1) start++;
    const ends = token.depth === 0 && ["value", "text", "pattern", "close"].includes(token.kind);
    if (!ends && index < tokens.length - 1) return;
    clauses.push(clauseOf(search, tokens.slice(start, index + 1)));
    start = index + 1;
  });
  return clauses;
}

function clauseOf(search: string, tokens: Token[]): Clause {
  // A backslash at the very end is itself, but would escape the space before a further clause.
  const text = search
    .slice(tokens[0]?.from, tokens.at(-1)?.to)
    .replace(/\\+$/, (run) => (run.length % 2 ? `${run}\\` : run));
  const negated = tokens[0]?.kind === "minus" || tokens[0]?.text === "NOT";
  const [name, ...rest] = tokens.slice(negated ? 1 : 0);
  const listed = rest[0]?.kind === "open" && rest.at(-1)?.kind === "close" ? rest.slice(1, -1) : rest;
  const values = listed.filter((_, index) => index % 2 === 0).map(literalOf);
  const isList = listed.length % 2 === 1 && listed.every(({ text }, index) => index % 2 === 0 || text === "OR");
  if (name?.kind !== "field" || !name.field || !isList || !values.every((value) => value !== undefined)) {
    return { text, negated, tokens };
  }
  return { text, negated, tokens, choice: { field: name.field, values } };
}

const join = (texts: string[]) => [...new Set(texts.filter(Boolean))].join(" ");

/** What matches all of the searches. */
export function allOf(...searches: (string | undefined)[]): string {
  const given = searches.filter((search) => search?.trim());
  return given.length === 1 ? (given[0] ?? "") : join(given.flatMap((search = "") => clausesOf(search).map(textOf)));
}

const textOf = (clause: Clause) => clause.text;

export function term(field: string, ...values: string[]): string {
  const written = values.map(writeValue).join(" OR ");
  return written && `${writeField(field)}:${values.length > 1 ? `(${written})` : written}`;
}

export const hasField = (field: string) => `${writeField(field)}:*`;

export const hasClause = (search: string, text: string) => clausesOf(search).some((clause) => clause.text === text);

export const withoutClause = (search: string, text: string) =>
  hasClause(search, text)
    ? join(
        clausesOf(search)
          .map(textOf)
          .filter((other) => other !== text),
      )
    : search;

export function negation(search: string): string {
  const [only, ...others] = clausesOf(search);
  return only && others.length === 0 && !only.negated ? `-${only.text}` : `-(${search})`;
}

/** The values of a field that a search asks for, and those that it rules out. */
export function choicesIn(search: string, field: string) {
  const values = (negated: boolean) =>
    clausesOf(search).flatMap((clause) =>
      clause.choice?.field === field && clause.negated === negated ? clause.choice.values : [],
    );
  return { included: values(false), excluded: values(true) };
}

/** Replaces a search's choices for a field, where the first of them stood. */
export function withChoices(search: string, field: string, included: string[], excluded: string[]): string {
  const clauses = clausesOf(search);
  const chosen = join([term(field, ...included), excluded.length > 0 ? `-${term(field, ...excluded)}` : ""]);
  const texts = clauses.map((clause) => (clause.choice?.field === field ? chosen : clause.text));
  return join([...texts, chosen]);
}

const except = (values: string[], value: string) => values.filter((other) => other !== value);

export function only(search: string, field: string, value: string): string {
  // Words in the message add up, while a field has one value.
  return field === "message" ? allOf(search, term(field, value)) : withChoices(search, field, [value], []);
}

export function exclude(search: string, field: string, value: string): string {
  if (field === "message") return allOf(search, negation(term(field, value)));
  const { included, excluded } = choicesIn(search, field);
  return withChoices(search, field, except(included, value), [...except(excluded, value), value]);
}

/** Ticks a value, or clears whichever way it was chosen. */
export function toggle(search: string, field: string, value: string): string {
  const { included, excluded } = choicesIn(search, field);
  if (!included.includes(value) && !excluded.includes(value)) included.push(value);
  else return withChoices(search, field, except(included, value), except(excluded, value));
  return withChoices(search, field, included, excluded);
}

/** A search less every clause that speaks of some fields. */
export const withoutFields = (search: string, ...fields: string[]) =>
  join(
    clausesOf(search)
      .filter(({ tokens }) => !tokens.some(({ field = "" }) => fields.includes(field)))
      .map(textOf),
  );

/** The part of a half-typed search that is certainly valid, less what it says of one field. */
export function settledPart(search: string, field: string): string {
  return join(clausesOf(search).flatMap(({ choice, text }) => (choice && choice.field !== field ? [text] : [])));
}

/** What a search looks for in messages, to mark it there. Each is the text around its stars, if it has any. */
export function wordsOf(search: string): string[][] {
  return clausesOf(search)
    .filter((clause) => !clause.negated)
    .flatMap((clause) => clause.tokens)
    .filter(
      ({ kind, field, text }) => (kind === "text" || (kind === "value" && field === "message")) && !/^[~=]/.test(text),
    )
    .map((token) => (literalOf(token) === undefined ? token.text.split("*") : [token.text]).map(unquote))
    .filter((pieces) => pieces.some(Boolean));
}
