import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown, ArrowUp, X } from "lucide-react";
import { type CSSProperties, memo, type ReactNode, type RefObject, useCallback, useEffect, useMemo } from "react";
import { valueText } from "../api/json";
import { writeField } from "../search/tokens";
import { timeText, zonePreference } from "../time/format";
import { IconButton } from "../ui/Button";
import { usePhone } from "../ui/hooks";
import { classes, pluralOf } from "../ui/text";
import { type EventRow, type Item, type Signal, useExplorer } from "./explorer";
import { fieldOf, isSearchable } from "./fields";
import { QuickFilters, useQuickFilters } from "./QuickFilters";

const rowHeight = 24;
const headHeight = 28;
// The next page is asked for this many rows before the end.
const rowsAhead = 60;
const longestCell = 300;
// A click comes after the pointer is up, and its row must still be there.
const clickFollowsMs = 100;

export interface Presentation<Row extends EventRow = EventRow> {
  /** A cell's content, or undefined for the field's plain text. */
  cell(row: Row, field: string, wrap: boolean): ReactNode;
  /** The colour of the stripe that starts a row. */
  stripe(row: Row): string;
  /** In characters, for the columns whose content is not their text. */
  widths?: Map<string, number>;
  /** The columns of numbers, which line up on the right. */
  figures?: Set<string>;
}

interface Props {
  scroller: RefObject<HTMLDivElement | null>;
  items: Item[];
  presentation: Presentation;
  selected?: string;
  onSelect: (item: Item) => void;
  onNearEnd?: () => void;
  /** Hears whether the rows should keep still, because they are scrolled down or being pressed. */
  onHandled?: (isHandled: boolean) => void;
  footer: ReactNode;
}

/** A table of events that renders only the rows in sight. */
export function EventTable({ scroller, items, presentation, selected, onSelect, onNearEnd, onHandled, footer }: Props) {
  const { signal, columns, state } = useExplorer();
  const [wrap, isPhone] = [Boolean(state.wrap), usePhone()];
  const varies = wrap || isPhone;
  const virtual = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    // Rows of one height need no identity, and asking for it costs a pass over all of them.
    getItemKey: useCallback((index: number) => (varies ? `${wrap}/${items[index]?.id}` : index), [varies, wrap, items]),
    estimateSize: () => (isPhone ? 2 * rowHeight : rowHeight),
    scrollMargin: isPhone ? 0 : headHeight,
    scrollPaddingStart: isPhone ? 0 : headHeight,
    overscan: 10,
    useFlushSync: false,
  });
  const inSight = virtual.getVirtualItems();

  const isNearEnd = (inSight.at(-1)?.index ?? 0) >= items.length - rowsAhead;
  useEffect(() => {
    if (isNearEnd) onNearEnd?.();
  }, [isNearEnd, onNearEnd]);

  // The next table starts at its top without scrolling there.
  useEffect(() => () => onHandled?.(false), [onHandled]);

  const selectedIndex = useMemo(
    () => (selected ? items.findIndex(({ id }) => id === selected) : -1),
    [items, selected],
  );
  useEffect(() => {
    if (selectedIndex >= 0) virtual.scrollToIndex(selectedIndex);
  }, [selectedIndex, virtual]);

  const holdIfScrolled = () => onHandled?.((scroller.current?.scrollTop ?? 0) >= 4);
  const style = { "--columns": useColumnWidths(items, presentation) } as CSSProperties;
  return (
    <div
      ref={scroller}
      className="scroll"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
      onScroll={holdIfScrolled}
      onPointerDown={() => onHandled?.(true)}
      onPointerUp={() => setTimeout(holdIfScrolled, clickFollowsMs)}
    >
      <table
        className={classes("events", wrap && "wrapped")}
        style={style}
        aria-label={pluralOf(signal.name)}
        aria-rowcount={items.length + 1}
      >
        <thead>
          <tr>
            {["time", ...columns].map((field) => (
              <Heading key={field} field={field} isFigure={presentation.figures?.has(field)} />
            ))}
          </tr>
        </thead>
        <tbody style={{ height: virtual.getTotalSize() }}>
          {inSight.map(({ index, start }) => {
            const item = items[index];
            const top = start - virtual.options.scrollMargin;
            const measure = varies ? virtual.measureElement : undefined;
            return (
              item && (
                <Row
                  key={item.id}
                  {...{ signal, item, index, top, columns, wrap, presentation, onSelect, measure }}
                  isSelected={item.id === selected}
                />
              )
            );
          })}
        </tbody>
      </table>
      <div className="events-footer">{footer}</div>
    </div>
  );
}

/** Each column fits its values among the first rows, and the last takes the room that is left. */
function useColumnWidths(items: Item[], { widths: fixed }: Presentation): string {
  const { signal, columns } = useExplorer();
  const zone = zonePreference.use();
  return useMemo(() => {
    const sample = items.slice(0, 200);
    const longest = (text: (row: EventRow) => string) => Math.max(...sample.map(({ row }) => text(row).length), 0);
    const widths = columns.map((field, index) => {
      const characters = Math.min(
        36,
        Math.max(
          field.length + 3,
          longest((row) => valueText(fieldOf(signal, row, field))),
        ),
      );
      const isMain = field === signal.mainField;
      const width = `calc(${fixed?.get(field) ?? (isMain ? 44 : characters)}ch + 16px)`;
      return index === columns.length - 1 || isMain ? `minmax(${width}, 1fr)` : width;
    });
    const time = Math.max(
      19,
      longest((row) => timeText(Date.parse(row.time), zone)),
    );
    return [`calc(${time}ch + 16px)`, ...widths].join(" ");
  }, [signal, items, columns, fixed, zone]);
}

function Heading({ field, isFigure }: { field: string; isFigure?: boolean }) {
  const { state, update, columns, toggleColumn } = useExplorer();
  const [name, sort] = [writeField(field), state.sort ?? "-time"];
  const order = sort === name ? "ascending" : sort === `-${name}` ? "descending" : undefined;
  const next = order === "descending" ? name : order === "ascending" || field === "time" ? undefined : `-${name}`;
  return (
    <th scope="col" className={classes(isFigure && "figure")} aria-sort={order}>
      <button
        type="button"
        className="row"
        title={`Sort by ${field}`}
        onClick={() => update({ sort: next, live: undefined })}
      >
        <span className="ellipsis">{field}</span>
        {order && (order === "ascending" ? <ArrowUp /> : <ArrowDown />)}
      </button>
      {field !== "time" && columns.length > 1 && (
        <IconButton
          icon={X}
          label={`Remove the column ${field}`}
          className="small"
          onClick={() => toggleColumn(field)}
        />
      )}
    </th>
  );
}

interface RowProps extends Pick<Props, "presentation" | "onSelect"> {
  signal: Signal;
  item: Item;
  index: number;
  top: number;
  columns: string[];
  wrap: boolean;
  isSelected: boolean;
  measure?: (element: Element | null) => void;
}

const Row = memo(function Row({
  signal,
  item,
  index,
  top,
  columns,
  wrap,
  presentation,
  isSelected,
  onSelect,
  measure,
}: RowProps) {
  const { row } = item;
  const zone = zonePreference.use();
  const { place, follow, hide } = useQuickFilters();
  return (
    <tr
      ref={measure}
      data-index={index}
      aria-rowindex={index + 2}
      aria-current={isSelected || undefined}
      style={{ translate: `0 ${top}px`, borderLeftColor: presentation.stripe(row) }}
      onClick={() => {
        hide(); // the details that open may move the columns
        if (getSelection()?.type !== "Range") onSelect(item);
      }}
      onPointerLeave={hide}
    >
      <td className="muted" onPointerMove={hide}>
        {timeText(Date.parse(row.time), zone)}
      </td>
      {columns.map((field) => {
        const value = fieldOf(signal, row, field);
        const isFigure = presentation.figures?.has(field);
        const canFilter = field === place?.field && field !== signal.mainField && isSearchable(value);
        return (
          <td
            key={field}
            className={classes(field === signal.mainField && "main", isFigure && "figure")}
            onPointerMove={(event) => follow(event, field, isFigure)}
          >
            {presentation.cell(row, field, wrap) ?? valueText(value).slice(0, longestCell)}
            {canFilter && <QuickFilters field={field} value={valueText(value)} left={place.left} />}
          </td>
        );
      })}
    </tr>
  );
});
