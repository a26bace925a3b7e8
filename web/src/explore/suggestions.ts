import { valueText } from "../api/json";
import { queryClient, readEvents } from "../api/queries";
import { total } from "../charts/series";
import type { Suggester } from "../search/completion";
import { pathOf, type Signal } from "./explorer";
import { isSearchable } from "./fields";

const shownSuggestions = 50;

/** The events that suggestions come from. */
interface Source {
  signal: Pick<Signal, "name">;
  select: (search: string) => { project: number; q: string; from?: string; to?: string };
}

export const fieldsQuery = ({ signal, select }: Source, search: string, contains = "") =>
  readEvents(pathOf(signal, "/fields"), { ...select(search), contains, limit: 500 });

/** The names in a search's events that contain some text. The server is asked again only if it has more than it sent. */
export async function findFields(explorer: Source, search: string, contains: string) {
  const all = await queryClient.fetchQuery(fieldsQuery(explorer, search));
  if (all.truncated && contains) return queryClient.fetchQuery(fieldsQuery(explorer, search, contains));
  return { ...all, rows: all.rows.filter(({ name }) => name.toLowerCase().includes(contains.toLowerCase())) };
}

/** Adds up the values that a search does not tell apart, such as 7 and "7". */
export function byText(rows: { value: unknown; count: unknown }[]) {
  return [...Map.groupBy(rows, ({ value }) => valueText(value))].map(([text, alike]) => ({
    text,
    count: total(alike.map(({ count }) => Number(count))),
    searchable: alike.some(({ value }) => isSearchable(value)),
  }));
}

export function suggesterOf(explorer: Source): Suggester {
  return {
    key: [explorer.signal.name, explorer.select("")],
    searched: explorer.signal.name,
    async fields(contains) {
      const found = await findFields(explorer, "", contains);
      const rank = (name: string) => (name.toLowerCase().startsWith(contains.toLowerCase()) ? 0 : 1);
      const rows = found.rows.toSorted((a, b) => rank(a.name) - rank(b.name)).slice(0, shownSuggestions);
      const truncated = found.truncated || rows.length < found.rows.length;
      return { rows: rows.map(({ name, count }) => ({ text: name, count })), truncated };
    },
    async values(field, contains, search) {
      const params = { ...explorer.select(search), field, contains, limit: shownSuggestions };
      const found = await queryClient.fetchQuery(readEvents(pathOf(explorer.signal, "/values"), params));
      return { ...found, rows: byText(found.rows).filter(({ searchable }) => searchable) };
    },
  };
}
