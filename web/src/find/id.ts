import { isComposite, valueText } from "../api/json";

/** The longest that the server takes. */
export const maxIdLength = 500;

/** Whether a word could be an id: it has a digit, or is a UUID, an e-mail address or a prefixed key. */
function looksLikeId(text: string): boolean {
  const word = text.trim().replace(/^[\w-]+:\s+/, ""); // the name of a header
  return /^\S{4,200}$/.test(word) && !/^-?\d+\.\d+$/.test(word) && /\d|.@.+\.|^[a-z]+_\w*[A-Z]\w{6}/.test(word);
}

/** Whether a field's value is worth looking for in other events. */
export function isId(field: string, value: unknown): boolean {
  const text = valueText(value);
  if (text === "" || text.length > maxIdLength || isComposite(value)) return false;
  const isNamedId = /(^|[._-])(uu|gu)?id$|[a-z]I[dD]$|^(user|enduser|customer)([._]name)?$/.test(field);
  return (
    isNamedId ||
    (typeof value === "string" &&
      text.length >= 6 &&
      !/^\/|:\/\/|^v?\d+\.\d+\.\d+(-|$)/.test(text) &&
      looksLikeId(text))
  );
}

/** Whether what is typed in the palette is more likely an id than a search. */
export const isPastedId = (typed: string) =>
  looksLikeId(typed) && (/[0-9a-f]{16}/i.test(typed.replace(/^trace_id:.*/, "")) || !/[:*]/.test(typed));
