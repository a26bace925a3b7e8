// The languages of the two other things that statistics take: aggregates, and fields to group by.
import { bestOf, type Gap, type Language, type Suggestion, scan } from "../editor/language";
import type { Suggester } from "./completion";
import { unquote, writeField } from "./tokens";

const tokenise = (text: string) =>
  scan(text, [
    ["function", /[\w.]+(?=\()|count(?=\s*(,|$))/y],
    ["field", /"(?:\\.|[^"\\])*"?|[^\s(),]+/y],
  ]);

function gapAt(text: string, caret: number, title: string): Gap {
  const { from = caret, to = caret } = tokenise(text).find(({ from, to }) => from < caret && caret <= to) ?? {};
  return { from, to, typed: unquote(text.slice(from, caret)), title, eager: true };
}

async function fieldsFor(suggester: Suggester, { typed }: Gap, after = "") {
  const { rows, truncated } = await suggester.fields(typed);
  return { rows: rows.map(({ text }) => ({ text, insert: writeField(text) + after })), truncated };
}

/** Fields between commas. */
export const fieldsLanguage = (suggester: Suggester): Language => ({
  key: ["fields", suggester.key],
  tokenise,
  gapAt: (text, caret) => gapAt(text, caret, "Fields"),
  suggest: (gap) => fieldsFor(suggester, gap),
});

const ofField = {
  sum: "sum",
  avg: "average",
  min: "minimum",
  max: "maximum",
  p50: "median",
  p95: "95th percentile",
  p99: "99th percentile",
  distinct: "distinct values",
};

/** Aggregates such as p95(duration_ms). `failures` is the search whose share is offered. */
export function aggregatesLanguage(suggester: Suggester, failures: string): Language<Gap & { closer?: string }> {
  const aggregates: Suggestion[] = [
    { text: "count", detail: "events" },
    { text: `ratio(${failures})`, detail: "share that match" },
    ...Object.entries(ofField).map(([text, detail]) => ({ text, detail, insert: `${text}(`, continues: true })),
  ];
  return {
    key: ["aggregates", suggester.key],
    tokenise,
    gapAt(text, caret) {
      const before = text.slice(0, caret);
      if (/ratio\([^,]*$|\)\s*$/.test(before)) return undefined;
      if (!/\([^)]*$/.test(before)) return gapAt(text, caret, "Statistics");
      const gap = gapAt(text, caret, "Fields");
      return { ...gap, closer: text[gap.to] === ")" ? "" : ")" };
    },
    suggest: async (gap) =>
      gap.closer === undefined ? bestOf(aggregates, gap.typed) : fieldsFor(suggester, gap, gap.closer),
  };
}
