import { queryClient } from "../api/queries";
import { bestOf, type Language, type Suggestion } from "../editor/language";
import type { Range } from "../time/range";
import { catalogueQuery } from "./catalogue";
import { aggregations, functions, keywords } from "./functions";
import { gapAt, type PromqlGap } from "./gap";
import { labelsQuery, labelValuesQuery } from "./promql";
import { tokenise, writeName, writeSelector, writeString } from "./tokens";

const durations = ["5m", "1m", "15m", "30m", "1h", "6h", "1d", "7d"];

/** PromQL, with the names that a project had within a range, and those of some variables. */
export function promql(project: number, range: Range, variables: string[]): Language<PromqlGap> {
  async function candidates({
    wants,
    match,
    label = "",
    inPattern,
    next,
    within,
    typed,
  }: PromqlGap): Promise<Suggestion[]> {
    const unlessNext = (sign: string) => (next === sign ? "" : sign);
    switch (wants) {
      case "variable":
        return variables.map((name) => ({ text: `$${name}` }));
      case "duration":
        return durations.map((text) => ({ text, insert: within === "duration" ? text + unlessNext("]") : text }));
      case "keyword":
        return Object.entries(keywords).map(([text, note]) => {
          const opens = /^(by|without|on|ignoring)$/.test(text);
          return { text, note, insert: opens ? `${text} (` : `${text} `, continues: true };
        });
      case "label": {
        const names = await queryClient.fetchQuery(labelsQuery(project, range, match));
        const needsValue = within === "matchers" && !/[=!]/.test(next);
        return names
          .filter((name) => name !== "__name__")
          .map((text) => ({ text, insert: writeName(text) + (needsValue ? "=" : ""), continues: needsValue }));
      }
      case "value": {
        const values = await queryClient.fetchQuery(labelValuesQuery(project, label, range, match));
        const alternative = (text: string) => writeString(text.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&")).slice(1, -1);
        return values.map((text) => ({ text, insert: inPattern ? alternative(text) : writeString(text) }));
      }
      case "term": {
        const catalogue = await queryClient.fetchQuery(catalogueQuery(project, range));
        const calls = Object.entries({ ...aggregations, ...functions }).map(([text, [parameters, meaning]]) => ({
          text,
          insert: text + unlessNext("("),
          detail: "function",
          note: `${text}(${parameters}): ${meaning}`,
        }));
        const metrics = catalogue
          .values()
          .map(({ name, type, help }) => ({ text: name, insert: writeSelector(name), detail: type, note: help }));
        // Hundreds of metrics may start as a function does.
        return typed ? [...calls, ...metrics] : [...metrics, ...calls];
      }
    }
  }
  return {
    key: ["promql", project, range, variables],
    tokenise,
    gapAt,
    suggest: async (gap) => bestOf(await candidates(gap), gap.typed),
  };
}
