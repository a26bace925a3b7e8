import type { ChangeEvent } from "react";
import { Problem } from "../../api/client";
import type { Typed, Values } from "./values";

/** The field that an error is about, and its cause without that field's name. */
export function mistakeOf(error?: Error | null) {
  if (!(error instanceof Problem) || !error.field) return undefined;
  const { field, message } = error;
  return {
    field: field.replace(/[[.].*/, ""),
    cause: message.startsWith(`${field}: `) ? message.slice(field.length + 2) : message,
  };
}

export type RuleForm = ReturnType<typeof formOf>;

export function formOf(values: Values, change: (changed: Partial<Values>) => void, error?: Error | null) {
  const mistake = mistakeOf(error);
  const mistakeIn = (field: keyof Values) => (mistake?.field === field ? mistake.cause : undefined);
  return {
    values,
    change,
    mistakeIn,
    /** The props that tie an input to a field. */
    bind: (field: Typed) => ({
      value: values[field],
      mistake: mistakeIn(field),
      autoComplete: "off",
      onChange: ({ target }: ChangeEvent<{ value: string }>) => change({ [field]: target.value }),
    }),
  };
}
