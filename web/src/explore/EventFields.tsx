import { type ReactNode, useState } from "react";
import { valueText } from "../api/json";
import { MovedContent } from "../llm/MovedContent";
import { Code } from "../ui/Copy";
import { capitalised } from "../ui/text";
import type { EventRow } from "./explorer";
import { FieldList, useFieldUse } from "./FieldList";
import { fieldOf } from "./fields";

interface Props {
  row: EventRow;
  /** For a value that is better shown as a block than as a button. */
  block?: (value: unknown) => ReactNode;
  /** Buttons beside the box that narrows the fields. */
  actions?: ReactNode;
}

/** The fields of an event other than its free text, in groups, with a box that narrows them. */
export function EventFields({ row, block, actions }: Props) {
  const { signal } = useFieldUse();
  const [typed, setTyped] = useState("");
  const own = signal.ownFields.map((name): [string, unknown] => [name, fieldOf(signal, row, name)]);
  const groups = {
    [capitalised(signal.noun)]: own.filter(([name, value]) => name !== signal.textField && valueText(value) !== ""),
    Attributes: Object.entries(row.attributes ?? {}),
    Context: Object.entries(row.context ?? {}),
    Resource: Object.entries(row.resource ?? {}),
    Scope: Object.entries(row.scope ?? {}),
  };
  const isWanted = ([name, value]: [string, unknown]) =>
    `${name}\n${valueText(value)}`.toLowerCase().includes(typed.toLowerCase());
  return (
    <>
      <MovedContent row={row} />
      <div className="row">
        <input
          type="search"
          className="field-filter"
          aria-label="Filter these fields"
          placeholder="Filter these fields…"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        {actions}
      </div>
      {Object.entries(groups).map(([title, fields]) => (
        <FieldList key={title} row={row} title={title} fields={fields.filter(isWanted)} block={block} />
      ))}
    </>
  );
}

/** An event as the API gives it. */
export function EventJson({ row }: { row: EventRow }) {
  const { signal } = useFieldUse();
  return (
    <div className="scroll detail-body">
      <Code label={`the ${signal.noun} as JSON`}>{JSON.stringify(row, null, 2)}</Code>
    </div>
  );
}
