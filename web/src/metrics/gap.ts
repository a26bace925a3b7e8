import type { Gap } from "../editor/language";
import { readString, type Token, tokenise } from "./tokens";

export interface PromqlGap extends Gap {
  wants: "term" | "keyword" | "label" | "value" | "duration" | "variable";
  /** Selects the series whose labels or values are wanted. */
  match?: string;
  /** Whose value goes there. */
  label?: string;
  /** It is one of the values of a regular expression, and within its quotes. */
  inPattern?: boolean;
  /** The character after it, which need not be written again. */
  next: string;
  within: Token["within"];
}

const isOperator = (token?: Token) => /^(=|!=|=~|!~)$/.test(token?.text ?? "");

export function gapAt(query: string, caret: number): PromqlGap | undefined {
  const tokens = tokenise(query);
  const index = tokens.findLastIndex(({ from }) => from < caret);
  const last = tokens[index];
  const typing = last && last.to >= caret && last.kind !== "sign" ? last : undefined;
  const previous = typing ? tokens[index - 1] : last;
  const within = last?.within ?? "expression";
  const gap = (from = typing?.from ?? caret, to = typing?.to ?? caret) => ({
    from,
    to,
    typed: query.slice(from, caret),
    next: query.charAt(to),
    within,
  });

  if (typing?.kind === "comment") return undefined;
  const variable = /\$\w*$/.exec(query.slice(0, caret));
  if (variable) return { ...gap(variable.index, caret), wants: "variable", title: "Variables" };

  if (last && within === "matchers") {
    const subject = tokens[index - (typing ? 2 : 1)];
    if (subject && isOperator(previous)) {
      const label = readString(subject.text);
      const wanted = { wants: "value", title: `Values of ${label}`, label, eager: true } as const;
      const place = typing ? placeOfValue(query, caret, typing, previous?.text.endsWith("~")) : {};
      return place && { ...wanted, ...gap(place.from, place.to), ...place, match: matchAround(tokens, last, subject) };
    }
    if (typing?.kind === "value" || !/^[{,]$/.test(previous?.text ?? "")) return undefined;
    return { ...gap(), wants: "label", title: "Labels", eager: true, match: matchAround(tokens, last, typing) };
  }
  if (typing?.kind === "value") return undefined;
  if (last && within === "labels") {
    if (previous?.kind !== "sign") return undefined;
    return { ...gap(), wants: "label", title: "Labels", eager: true, match: nearestMetric(tokens, last.opener) };
  }
  if (within === "duration" || previous?.text === "offset")
    return { ...gap(), wants: "duration", title: "Durations", eager: true };
  if (typing?.kind === "literal") return undefined;

  const endsLabels = previous?.text === ")" && tokens[tokens.indexOf(previous) - 1]?.within === "labels";
  const followsTerm = previous && !endsLabels && previous.kind !== "keyword" && previous.kind !== "comment";
  return followsTerm && (previous.kind !== "sign" || /[)}\]]/.test(previous.text))
    ? { ...gap(), wants: "keyword", title: "Keywords" }
    : { ...gap(), wants: "term", title: "Metrics and functions" };
}

/** The part of a value that a suggestion replaces: all of it, or the last alternative of a pattern. */
function placeOfValue(query: string, caret: number, value: Token, isPattern = false): Partial<PromqlGap> | undefined {
  if (value.kind !== "value") return {};
  // A quote that was just opened may seem to be closed by the next matcher's.
  const isClosed = /^(.).*\1$/s.test(value.text) && /^\s*([,}]|$)/.test(query.slice(value.to));
  if (isClosed && caret === value.to) return undefined;
  const typed = query.slice(value.from, caret);
  const bar = typed.lastIndexOf("|");
  if (isPattern && bar >= 0) return { from: value.from + bar + 1, to: caret, inPattern: true };
  return { from: value.from, to: isClosed ? value.to : caret, typed: readString(typed) };
}

/** The selector that a token is in, with only its finished matchers, and without the one that starts at `except`. */
function matchAround(tokens: Token[], { opener }: Token, except?: Token): string | undefined {
  const before = tokens[opener - 1];
  const inside = tokens.filter((token) => token.opener === opener);
  const matchers = inside.flatMap((token, index) => {
    const [operator, value] = [inside[index + 1], inside[index + 2]];
    const isName = token.kind === "value" && index === 1 && !isOperator(operator);
    if (isName) return token.text;
    const isFinished = isOperator(operator) && value && /^(["'`])[^$]*\1$/.test(value.text);
    return isFinished && token !== except ? token.text + operator?.text + value.text : [];
  });
  const metric = before?.kind === "metric" ? before.text : "";
  // A selector must have something that not every series matches.
  if (!metric && !matchers.some((matcher) => /^"|[^!]="[^"]/.test(matcher))) return undefined;
  return matchers.length > 0 ? `${metric}{${matchers.join(",")}}` : metric;
}

/** The metric that a list of labels is most likely about: the next one, unless the list follows its aggregation. */
function nearestMetric(tokens: Token[], opener: number): string | undefined {
  const isMetric = ({ kind }: Token) => kind === "metric";
  const [before, after] = [tokens.slice(0, opener).findLast(isMetric), tokens.slice(opener).find(isMetric)];
  return (tokens[opener - 2]?.text === ")" ? (before ?? after) : (after ?? before))?.text;
}
