import { queryOptions } from "@tanstack/react-query";
import { api } from "../api/client";
import { queryClient } from "../api/queries";
import { bestOf, type Gap, type Language, type Suggestion } from "../editor/language";
import { functions } from "./functions";
import { readSql } from "./result";
import { keywords, quoted, timeParameters, tokenise } from "./tokens";

export const viewsQuery = (project: number) =>
  queryOptions({
    queryKey: ["sql views", project],
    queryFn: async () => (await api.get("/projects/{project}/sql/views", { project })).rows,
    staleTime: Number.POSITIVE_INFINITY,
  });

interface SqlGap extends Gap {
  wants: "view" | "name" | "parameter" | "key" | "value";
  /** The names that follow FROM and JOIN. */
  sources: string[];
  /** The column whose key or value goes there. */
  column?: string;
}

const introducesSource = (text = "") => /^(from|join)$/i.test(text);

export function gapAt(text: string, caret: number): SqlGap | undefined {
  const tokens = tokenise(text);
  const sources = tokens.filter((_, index) => introducesSource(tokens[index - 1]?.text)).map(({ text }) => text);
  const here = tokens.find(({ kind, from, to }) => kind !== "mark" && from < caret && caret <= to);
  const [from, to] = [here?.from ?? caret, here?.to ?? caret];
  const [before, last] = [-2, -1].map((index) => tokens.filter((token) => token.to <= from).at(index));
  const gap = { from, to, typed: text.slice(from, caret), sources };

  if (here?.kind === "comment" || here?.kind === "literal") return undefined;
  if (here?.kind === "variable") {
    const typed = gap.typed.slice(1);
    const end = here.text.endsWith("}") ? to : caret;
    return typed.includes(":")
      ? undefined
      : { ...gap, to: end, typed, wants: "parameter", title: "Parameters", eager: true };
  }
  if (here?.kind === "value") {
    // While a quote is open, the next string's opening quote seems to close it.
    const isClosed = here.text.length > 1 && /^\S*'$/.test(text.slice(Math.min(caret, to - 1), to));
    const wants = last?.text === "[" ? "key" : last?.text === "=" ? "value" : undefined;
    if (!wants || before?.kind !== "name" || (isClosed && caret === to)) return undefined;
    const end = isClosed ? to : caret;
    const title = `${wants === "key" ? "Keys" : "Values"} of ${before.text}`;
    const closing = wants === "key" && text[end] === "]" ? 1 : 0;
    return { ...gap, to: end + closing, typed: gap.typed.slice(1), wants, column: before.text, title, eager: true };
  }
  if (introducesSource(last?.text)) return { ...gap, wants: "view", title: "Views", eager: true };
  return last?.text.toUpperCase() === "AS" ? undefined : { ...gap, wants: "name", title: "Columns and functions" };
}

// Suggestions come from a sample of the last hour, so that they cost the same in a project of any size.
const sampledRows = 20_000;

async function sample(project: number, view: string, expression: string): Promise<string[]> {
  const sql = `SELECT found FROM (SELECT ${expression} AS found FROM ${view} LIMIT ${sampledRows})
    GROUP BY found ORDER BY count() DESC, found LIMIT 1000`;
  const { rows } = await queryClient.fetchQuery({ ...readSql(project, { sql, from: "now-1h" }), staleTime: 60_000 });
  return rows.map(([found]) => String(found));
}

async function candidatesFor(project: number, gap: SqlGap): Promise<Suggestion[]> {
  const views = await queryClient.fetchQuery(viewsQuery(project));
  const named = views.filter(({ name }) => gap.sources.includes(name));
  const holder = (type: string) =>
    named.find(({ columns }) => columns.some((column) => column.name === gap.column && column.type.startsWith(type)));

  switch (gap.wants) {
    case "view":
      return views.map(({ name, about }) => ({ text: name, note: about }));
    case "parameter":
      return Object.entries(timeParameters).map(([text, type]) => ({
        text,
        insert: `{${text}:${type}}`,
        detail: type,
      }));
    case "key": {
      const view = holder("Map");
      const keys = view ? await sample(project, view.name, `arrayJoin(mapKeys(${gap.column}))`) : [];
      return keys.map((text) => ({ text, insert: `${quoted(text)}]` }));
    }
    case "value": {
      const view = holder("String");
      const values = view ? await sample(project, view.name, `${gap.column}`) : [];
      return values.map((text) => ({ text, insert: quoted(text) }));
    }
    case "name": {
      const columns = (named.length > 0 ? named : views).flatMap(({ columns }) => columns);
      return [
        ...new Map(columns.map(({ name, type }) => [name, { text: name, detail: type }])).values(),
        ...keywords.map((text) => ({ text, insert: `${text} `, continues: true })),
        ...Object.entries(functions).map(([text, note]) => ({ text, insert: `${text}(`, detail: "function", note })),
      ];
    }
  }
}

export const sqlLanguage = (project: number): Language<SqlGap> => ({
  key: ["sql", project],
  tokenise,
  gapAt,
  suggest: async (gap) => bestOf(await candidatesFor(project, gap), gap.typed),
});
