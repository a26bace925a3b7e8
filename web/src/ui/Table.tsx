import { ArrowDown, ArrowUp } from "lucide-react";
import type { ReactNode } from "react";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** A column of buttons shows no title. */
  kind?: "number" | "buttons" | "wide";
  /** How its heading sorts the rows, in a table that has a sorting. */
  order?: { name: string; by: (row: Row) => number | string };
}

interface Sorting {
  /** The name of a column's order, after a minus if the largest come first. */
  by: string;
  onChange: (by: string) => void;
}

interface Props<Row> {
  label: string;
  rows: Row[];
  columns: (Column<Row> | false)[];
  rowKey: (row: Row) => string | number;
  empty?: string;
  isCurrent?: (row: Row) => boolean;
  sorting?: Sorting;
}

/** A table that is short enough to render whole. On a phone each row becomes a card. */
export function Table<Row>({ label, rows, rowKey, empty, isCurrent, sorting, ...props }: Props<Row>) {
  const columns = props.columns.filter((column) => column !== false);
  if (rows.length === 0) return <p className="table-empty">{empty}</p>;
  return (
    <table className="table" aria-label={label}>
      <thead>
        <tr>
          {columns.map((column) => (
            <Heading key={column.title} column={column} sorting={sorting} />
          ))}
        </tr>
      </thead>
      <tbody>
        {sorted(rows, columns, sorting?.by).map((row) => (
          <tr key={rowKey(row)} aria-current={isCurrent?.(row) || undefined}>
            {columns.map(({ title, kind, cell }) => (
              <td key={title} className={kind} data-title={title}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function sorted<Row>(rows: Row[], columns: Column<Row>[], sort = ""): Row[] {
  const by = columns.find(({ order }) => order?.name === sort.replace(/^-/, ""))?.order?.by;
  if (!by) return rows;
  const sign = sort.startsWith("-") ? -1 : 1;
  return rows.toSorted((one, other) => {
    const [a, b] = [by(one), by(other)];
    return sign * (typeof a === "string" ? a.localeCompare(String(b)) : a - Number(b));
  });
}

function Heading<Row>({ column: { title, kind, order }, sorting }: { column: Column<Row>; sorting?: Sorting }) {
  if (!order || !sorting) {
    return (
      <th scope="col" className={kind}>
        <span className={kind === "buttons" ? "unseen" : undefined}>{title}</span>
      </th>
    );
  }
  const [rising, falling] = [order.name, `-${order.name}`];
  const [first, second] = kind === "number" ? [falling, rising] : [rising, falling];
  const direction = sorting.by === rising ? "ascending" : sorting.by === falling ? "descending" : undefined;
  return (
    <th scope="col" className={kind} aria-sort={direction}>
      <button type="button" onClick={() => sorting.onChange(sorting.by === first ? second : first)}>
        {title}
        {direction && (direction === "ascending" ? <ArrowUp /> : <ArrowDown />)}
      </button>
    </th>
  );
}
