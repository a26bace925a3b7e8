// The server alone decides what a query means. This finds just enough of its shape to colour and complete it.
import { scan } from "../editor/language";
import { aggregations, keywords } from "./functions";

type Kind = "comment" | "value" | "literal" | "variable" | "metric" | "field" | "function" | "keyword" | "sign";

const patterns: [Kind, RegExp][] = [
  ["comment", /#.*/y],
  ["value", /"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|`[^`]*`?/y],
  ["variable", /\$\{\w*\}?|\$\w*/y],
  ["literal", /\.?\d(?:[eE][+-]\d|[\w.])*/y],
  ["metric", /[A-Za-z_][\w:]*/y],
  ["sign", /=~|!~|[=!<>]=|\S/uy],
];

/** What a pair of brackets holds. */
export type Within = "matchers" | "labels" | "duration" | "expression";

export interface Token {
  kind: Kind;
  from: number;
  to: number;
  text: string;
  /** The innermost bracket that is open after it, and that bracket's place among the tokens. */
  within: Within;
  opener: number;
}

const takesLabels = /^(by|without|on|ignoring|group_left|group_right)$/i;

export function tokenise(query: string): Token[] {
  const scanned = scan(query, patterns);
  const open: Pick<Token, "within" | "opener">[] = [];
  return scanned.map((token, index) => {
    const { text } = token;
    const inParentheses = takesLabels.test(scanned[index - 1]?.text ?? "") ? "labels" : "expression";
    if (text === "{") open.push({ within: "matchers", opener: index });
    else if (text === "[") open.push({ within: "duration", opener: index });
    else if (text === "(") open.push({ within: inParentheses, opener: index });
    else if (/^[)}\]]$/.test(text)) open.pop();
    const place = open.at(-1) ?? { within: "expression", opener: -1 };
    const kind = token.kind === "metric" ? kindOfName(text, place.within, scanned[index + 1]?.text) : token.kind;
    return { ...token, ...place, kind };
  });
}

function kindOfName(name: string, within: Within, next = ""): Kind {
  if (within === "matchers" || within === "labels") return "field";
  if (Object.hasOwn(keywords, name.toLowerCase())) return "keyword";
  const isCalled = next === "(" || (Object.hasOwn(aggregations, name.toLowerCase()) && takesLabels.test(next));
  return isCalled ? "function" : "metric";
}

/** Every escape that JSON writes means the same in PromQL. */
export const writeString = (text: string) => JSON.stringify(text);

export const readString = (quoted: string) => quoted.replace(/^(["'`])(.*?)\1?$/s, "$2").replace(/\\(["'\\])/g, "$1");

export const writeName = (label: string) => (/^[A-Za-z_]\w*$/.test(label) ? label : writeString(label));

/** Selects a metric, whatever is in its name, where some labels have some values. */
export function writeSelector(metric: string, labels: Record<string, string> = {}): string {
  const matchers = Object.entries(labels).map(([label, value]) => `${writeName(label)}=${writeString(value)}`);
  const isPlain = /^(?!(inf|nan)$)[a-z_][\w:]*$/i.test(metric) && !Object.hasOwn(keywords, metric.toLowerCase());
  if (!isPlain) return `{${[writeString(metric), ...matchers].join(", ")}}`;
  return matchers.length > 0 ? `${metric}{${matchers.join(", ")}}` : metric;
}
