import { useVirtualizer } from "@tanstack/react-virtual";
import { type CSSProperties, useMemo, useRef, useState } from "react";
import { isComposite, valueText } from "../api/json";
import { TraceLink } from "../spans/TraceLink";
import { exactTimeText, type Zone, zonePreference } from "../time/format";
import { Code } from "../ui/Copy";
import { Dialog } from "../ui/Dialog";
import { type Kind, kindOf, type SqlResult } from "./result";
import "./sql.css";

const rowHeight = 24;
const longestCell = 300;
// A column is as wide as the longest of this many cells, in characters.
const measuredRows = 200;
const widest = 70;

function cellText(value: unknown, kind: Kind, zone: Zone): string {
  if (value === null) return "NULL";
  const isMoment = kind === "time" && String(value).includes("T");
  return isMoment ? exactTimeText(String(value), zone).replace(/ UTC\S*$/, "") : valueText(value);
}

/** The rows of a result, of which only those in sight are rendered. A cell opens to show all of its value. */
export function ResultTable({ result: { columns, rows } }: { result: SqlResult }) {
  const scroller = useRef<HTMLElement>(null);
  const zone = zonePreference.use();
  const [opened, open] = useState<{ name: string; value: unknown }>();
  const shown = useMemo(
    () =>
      columns.map((column, index) => {
        const kind = kindOf(column);
        const lengths = rows.slice(0, measuredRows).map((row) => cellText(row[index], kind, zone).length);
        return { ...column, index, kind, width: Math.min(widest, Math.max(column.name.length, ...lengths)) };
      }),
    [columns, rows, zone],
  );
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 10,
    useFlushSync: false,
  });
  const layout = { "--columns": shown.map(({ width }) => `calc(${width}ch + 22px)`).join(" ") } as CSSProperties;

  const cell = (value: unknown, { name, kind }: (typeof shown)[number]) => {
    const text = cellText(value, kind, zone);
    if (name === "trace_id" && /^[0-9a-f]{32}$/.test(text))
      return <TraceLink row={{ trace_id: text, span_id: "" }}>{text}</TraceLink>;
    if (value === null) return <span className="muted">{text}</span>;
    if (text.length <= widest && !text.includes("\n")) return text;
    return (
      <button type="button" title="Show all of it" onClick={() => open({ name, value })}>
        {text.slice(0, longestCell).replaceAll("\n", " ")}
      </button>
    );
  };

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section ref={scroller} className="scroll" aria-label="Result" tabIndex={0}>
      <table className="sql-result" aria-rowcount={rows.length + 1} style={layout}>
        <thead>
          <tr>
            {shown.map(({ index, name, type, kind }) => (
              <th key={index} scope="col" className={`sql-${kind}`} title={`${name}: ${type}`}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody style={{ height: virtual.getTotalSize() }}>
          {virtual.getVirtualItems().map(({ index, start }) => (
            <tr key={index} aria-rowindex={index + 2} style={{ translate: `0 ${start}px` }}>
              {shown.map((column) => (
                <td key={column.index} className={`sql-${column.kind}`}>
                  {cell(rows[index]?.[column.index], column)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length === 0 && <p className="table-empty">No rows.</p>}
      {opened && (
        <Dialog title={opened.name} onClose={() => open(undefined)}>
          <div className="sql-value">
            <Code label="the value">
              {isComposite(opened.value) ? JSON.stringify(opened.value, null, 2) : valueText(opened.value)}
            </Code>
          </div>
        </Dialog>
      )}
    </section>
  );
}
