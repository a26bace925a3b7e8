import { queryClient } from "../api/queries";
import { SubjectBar, UnreadableRange } from "../explore/SubjectBar";
import type { Suggester } from "../search/completion";
import { allOf } from "../search/edit";
import { figuresQuery, noFocus, type Page } from "./page";
import "./services.css";

const fields = ["service", "version", "operation", "environment"];
const mostValues = 1000;
const shownValues = 50;

/** Suggests from the rollups, which reach further back than the spans. */
function suggesterFor(select: Page["select"]): Suggester {
  const has = (text: string, part: string) => text.toLowerCase().includes(part.toLowerCase());
  return {
    key: ["services", select("")],
    searched: "services",
    fields: async (contains) => ({
      rows: fields.filter((name) => has(name, contains)).map((text) => ({ text })),
      truncated: false,
    }),
    async values(by, contains, search) {
      if (!fields.includes(by)) return { rows: [], truncated: false };
      const params = { ...select(search), by, limit: mostValues, percentiles: false };
      const found = await queryClient.fetchQuery(figuresQuery(params));
      const rows = found.rows
        .map(({ group, count }) => ({ text: group[by] ?? "", count }))
        .filter(({ text }) => has(text, contains));
      return { rows: rows.slice(0, shownValues), truncated: found.truncated || rows.length > shownValues };
    },
  };
}

/** Suggestions come from the requests that match `within`. */
export function ServicesBar({ page, within, placeholder }: { page: Page; within?: string; placeholder: string }) {
  return (
    <>
      <SubjectBar
        subject={page}
        label="Narrow the figures"
        placeholder={placeholder}
        suggesterFor={(select) => suggesterFor((search) => ({ ...select(search), q: allOf(within, select(search).q) }))}
        clears={{ search: noFocus, time: noFocus }}
      />
      {page.isRangeUnreadable && <UnreadableRange />}
    </>
  );
}
