import { scan } from "../editor/language";

export const keywords = [
  ...["SELECT", "FROM", "WHERE", "GROUP BY", "ORDER BY", "LIMIT", "HAVING", "WITH", "AS", "AND", "OR", "NOT", "IN"],
  ...[
    "LIKE",
    "ILIKE",
    "BETWEEN",
    "IS NULL",
    "DISTINCT",
    "DESC",
    "ASC",
    "JOIN",
    "LEFT JOIN",
    "ARRAY JOIN",
    "ON",
    "USING",
  ],
  ...["UNION ALL", "CASE", "WHEN", "THEN", "ELSE", "END", "INTERVAL", "OVER", "PARTITION BY", "WITH FILL", "OFFSET"],
];

const keyword = new RegExp(`(?:${keywords.join("|").replaceAll(" ", "|")}|INNER|TRUE|FALSE)\\b`, "iy");

/** A quote or comment that is not closed runs to the end, as it does while it is typed. */
export const tokenise = (text: string) =>
  scan(text, [
    ["comment", /--.*|\/\*[\s\S]*?(?:\*\/|$)/y],
    ["value", /'(?:[^'\\]|\\[\s\S])*'?/y],
    ["variable", /\{[^{}\n]*\}?/y],
    ["literal", /\d[\w.]*/y],
    ["keyword", keyword],
    ["function", /\w+(?=\()/y],
    ["name", /\w+|`[^`]*`?|"[^"]*"?/y],
    ["mark", /\S/y],
  ]);

/** The parameters that the server fills from the time range. */
export const timeParameters = { from: "DateTime64(9)", to: "DateTime64(9)", step: "UInt32" };

/** The parameters of a query that need a value, each once. */
export function parametersOf(sql: string) {
  const found = new Map<string, boolean>();
  for (const { kind, text } of tokenise(sql)) {
    const [, name, type = ""] = /^\{\s*(\w+)\s*:\s*(.+)\}$/.exec(text) ?? [];
    if (kind === "variable" && name && !Object.hasOwn(timeParameters, name)) found.set(name, type.startsWith("Array"));
  }
  return [...found].map(([name, isList]) => ({ name, isList }));
}

export const quoted = (text: string) => `'${text.replace(/['\\]/g, "\\$&")}'`;
