declare global {
  interface JSON {
    rawJSON(text: string): unknown;
    isRawJSON(value: unknown): boolean;
  }
}

const mayHoldLongInteger = /[:,[]-?\d{16}/;

/** Parses JSON. An integer that a number would round is kept as its digits, which JSON.stringify gives back. */
export function parseExactly<T>(text: string): T {
  return JSON.parse(text, mayHoldLongInteger.test(text) ? keepDigits : undefined);
}

function keepDigits(_key: string, value: unknown, context?: { source?: string }) {
  const source = context?.source ?? "";
  return typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source)
    ? JSON.rawJSON(source)
    : value;
}

/** A field's value as people read it: a string as it is, and anything else as JSON. */
export function valueText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

export function valueNumber(value: unknown): number | null {
  return value === null || value === undefined ? null : Number(valueText(value));
}

/** Whether a value is an array or a map. */
export function isComposite(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !JSON.isRawJSON(value);
}
