import { nounOf } from "../retention/kinds";
import { ShareBar } from "../ui/ShareBar";
import type { Column } from "../ui/Table";
import { bytesText, capitalised, countText, percentText, shortText } from "../ui/text";
import "./usage.css";

/** The columns that the tables of usage have in common. */
export const rowsColumn: Column<{ rows: number }> = {
  title: "Rows",
  kind: "number",
  order: { name: "rows", by: ({ rows }) => rows },
  cell: ({ rows }) => countText(rows),
};

export const signalColumn: Column<{ signal: string }> = {
  title: "Signal",
  order: { name: "signal", by: ({ signal }) => nounOf(signal) },
  cell: ({ signal }) => <span className="nowrap">{capitalised(nounOf(signal))}</span>,
};

export const bytesColumn = <Name extends string>(title: string, name: Name): Column<Record<Name, number>> => ({
  title,
  kind: "number",
  order: { name, by: (row) => row[name] },
  cell: (row) => (row[name] > 0 ? bytesText(row[name]) : <span className="muted">–</span>),
});

export const ratioText = (ratio: number | null) => (ratio === null ? "–" : `${shortText(ratio)}×`);

export const ratioColumn: Column<{ ratio: number | null }> = {
  title: "Compression",
  kind: "number",
  order: { name: "ratio", by: ({ ratio }) => ratio ?? 0 },
  cell: ({ ratio }) => ratioText(ratio),
};

export const shareColumn = (whole: number): Column<{ bytes: number }> => ({
  title: "Share",
  kind: "number",
  cell: ({ bytes }) => (
    <span className="usage-share">
      <ShareBar part={bytes} whole={whole} />
      <span className="muted">{percentText(whole > 0 ? Math.min(1, bytes / whole) : 0)}</span>
    </span>
  ),
});
