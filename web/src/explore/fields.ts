import { isComposite, valueText } from "../api/json";
import type { EventRow, Signal } from "./explorer";

// Past this a value is no use as a filter, and would not fit in an address.
const longestFilter = 2000;

/** Whether a search can ask for just this value. */
export const isSearchable = (value: unknown) =>
  value !== undefined && !isComposite(value) && valueText(value).length <= longestFilter;

const own = (object: unknown, key: string) =>
  isComposite(object) && Object.hasOwn(object, key) ? object[key] : undefined;

/** A field's value, looked up as a search does. Undefined if the event has none. */
export function fieldOf(signal: Signal, row: EventRow, field: string): unknown {
  const value = signal.ownFields.includes(field) ? own(row, field) : undefined;
  if (value !== undefined && (value !== "" || !field.endsWith("_id"))) return value;
  const attributes = row.attributes ?? row.context;
  const found = [attributes, row.resource, row.scope].find((object) => own(object, field) !== undefined);
  return found ? found[field] : nested(attributes, field);
}

/** The same for an event in the live tail and for it once it is stored. */
export const signatureOf = (signal: Signal, row: EventRow) =>
  [row.time, ...signal.identity.map((field) => own(row, field))].join("\n");

function nested(object: unknown, path: string): unknown {
  for (let dot = path.indexOf("."); dot > 0; dot = path.indexOf(".", dot + 1)) {
    const [inner, rest] = [own(object, path.slice(0, dot)), path.slice(dot + 1)];
    const value = inner === undefined ? undefined : (own(inner, rest) ?? nested(inner, rest));
    if (value !== undefined) return value;
  }
}
