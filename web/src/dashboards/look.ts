import type { Threshold } from "../charts/plot";
import { addsUp, formatOf, unitOfAggregate } from "../charts/units";
import type { Panel, PanelQuery } from "./model";

export const unitOf = (panel: Panel, query: PanelQuery = {}) => query.unit ?? panel.unit ?? unitOfAggregate(query.agg);

export const formatIn = (panel: Panel, query?: PanelQuery) => formatOf(unitOf(panel, query) ?? "number");

/** Bars where the series are parts of a whole, and otherwise lines. */
export function shapeOf({ shape }: Panel, queries: PanelQuery[]) {
  const areParts = queries.every(({ signal, agg = "count" }) => signal && addsUp(agg));
  // Two counts may well be of the same events, such as all and those that failed.
  const mayOverlap = queries.length > 1 && queries.some(({ agg = "count" }) => agg.startsWith("count"));
  return shape ?? (areParts && !mayOverlap ? "bars" : "lines");
}

/** How bad a value is. Lower is worse if the critical level is below the warning. */
export function severityOf({ warning, critical }: Panel, value: number | null) {
  const sign = warning !== undefined && critical !== undefined && critical < warning ? -1 : 1;
  const reaches = (level?: number) => value !== null && level !== undefined && sign * value >= sign * level;
  return reaches(critical) ? "critical" : reaches(warning) ? "warning" : undefined;
}

export function thresholdsOf({ warning, critical }: Panel): Threshold[] {
  return [
    ...(warning === undefined ? [] : [{ value: warning, colour: "var(--caution)" }]),
    ...(critical === undefined ? [] : [{ value: critical }]),
  ];
}
