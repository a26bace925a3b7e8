import type { Panel, PanelQuery } from "./model";

const isSaid = (value: unknown) =>
  value !== undefined && value !== false && value !== "" && !(Array.isArray(value) && value.length === 0);

export const withoutBlanks = <T extends object>(object: T) =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => isSaid(value))) as T;

function tidyQuery({ agg, by, legend, unit, columns, sort, ...query }: PanelQuery, { type }: Panel): PanelQuery {
  const own = type === "events" ? { columns, sort } : { agg: agg?.trim(), by, legend };
  return withoutBlanks({ ...query, ...own, q: query.q?.trim(), unit: type === "timeseries" ? undefined : unit });
}

/** A panel without what its type has no use for. The editor keeps that, in case the type is changed back. */
export function tidy(panel: Panel): Panel {
  const { type, title, description, width, height, unit, warning, critical, shape, trend, queries = [] } = panel;
  const frame = { title, description, type, width, height };
  if (type === "text") return withoutBlanks(frame);
  const written = queries.filter(({ signal, promql, sql }) => signal || promql?.trim() || sql?.trim());
  const tidied = written.map((query) => tidyQuery(query, panel));
  if (type === "events") return withoutBlanks({ ...frame, queries: tidied.slice(0, 1) });
  const look = { shape: type === "timeseries" ? shape : undefined, trend: type === "number" && trend };
  return withoutBlanks({ ...frame, queries: tidied, unit, warning, critical, ...look });
}
