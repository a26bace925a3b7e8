import { ChartColumn, Columns3, Copy, Minus, Plus, Search, SquareAsterisk } from "lucide-react";
import { createContext, type ReactNode, use } from "react";
import { isComposite, valueText } from "../api/json";
import { FindEverywhere } from "../find/IdBox";
import { isId } from "../find/id";
import { allOf, exclude, hasField, only, term } from "../search/edit";
import { joinFields } from "../search/tokens";
import { copy } from "../ui/Copy";
import { Menu, MenuItem, MenuLabel, MenuSeparator } from "../ui/Menu";
import { classes } from "../ui/text";
import { type EventRow, ExplorerContext, type Signal, useExplorer } from "./explorer";
import { fieldOf, isSearchable } from "./fields";

interface FieldUse {
  signal: Signal;
  /** The items of a value's menu. */
  actions: (field: string, value: unknown) => ReactNode;
}

/** For a page that shows an event's fields and is no explorer. */
export const FieldUseContext = createContext<FieldUse | undefined>(undefined);

export function useFieldUse(): FieldUse {
  const [given, explorer] = [use(FieldUseContext), use(ExplorerContext)];
  if (given) return given;
  if (!explorer) throw new Error("these fields are of no signal");
  return { signal: explorer.signal, actions: (field, value) => <FieldActions field={field} value={value} /> };
}

interface Props {
  row: EventRow;
  title: string;
  fields: [name: string, value: unknown][];
  /** For a value that is better shown as a block than as a button. */
  block?: (value: unknown) => ReactNode;
}

/** Names and values. A click on a value offers what can be done with it. */
export function FieldList({ row, title, fields, block }: Props) {
  if (fields.length === 0) return null;
  return (
    <section aria-label={title}>
      <h3 className="detail-title">{title}</h3>
      <dl className="field-list">
        {fields.map(([name, value]) => {
          const shown = block?.(value);
          return (
            <div key={name} className={shown ? "block" : undefined}>
              <dt>{name}</dt>
              <dd>{shown || <ValueMenu row={row} field={name} value={value} />}</dd>
            </div>
          );
        })}
      </dl>
    </section>
  );
}

function ValueMenu({ row, field, value }: { row: EventRow; field: string; value: unknown }) {
  const { signal, actions } = useFieldUse();
  const text = valueText(value);
  const trigger = (
    <button type="button" className={classes("field-value", typeof value !== "string" && "literal")}>
      {isComposite(value) ? JSON.stringify(value, null, text.length > 60 ? 2 : 0) : text || '""'}
    </button>
  );
  return (
    <Menu trigger={trigger} align="start">
      {field && valueText(fieldOf(signal, row, field)) === text ? (
        actions(field, value)
      ) : (
        <MenuLabel>{field ? "A search for this name finds another field" : "A search needs a name"}</MenuLabel>
      )}
      {isId(field, value) && <FindEverywhere id={text} />}
      <MenuItem icon={Copy} onSelect={() => copy(text)}>
        Copy the value
      </MenuItem>
    </Menu>
  );
}

function FieldActions({ field, value }: { field: string; value: unknown }) {
  const { q, search, update, columns, toggleColumn } = useExplorer();
  const text = valueText(value);
  return (
    <>
      {isSearchable(value) && (
        <>
          <MenuItem icon={Plus} onSelect={() => search(only(q, field, text))}>
            Filter by this value
          </MenuItem>
          <MenuItem icon={Minus} onSelect={() => search(exclude(q, field, text))}>
            Exclude this value
          </MenuItem>
          <MenuItem icon={Search} onSelect={() => search(term(field, text), { view: undefined })}>
            Search for this alone
          </MenuItem>
        </>
      )}
      <MenuItem icon={SquareAsterisk} onSelect={() => search(allOf(q, hasField(field)))}>
        Filter by having this field
      </MenuItem>
      <MenuSeparator />
      <MenuItem icon={Columns3} onSelect={() => toggleColumn(field)}>
        {columns.includes(field) ? "Remove the column" : "Show as a column"}
      </MenuItem>
      <MenuItem icon={ChartColumn} onSelect={() => update({ view: "chart", by: joinFields([field]), row: undefined })}>
        Chart by this field
      </MenuItem>
    </>
  );
}
