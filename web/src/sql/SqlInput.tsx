import { Problem } from "../api/client";
import { CodeInput, type CodeInputProps } from "../editor/CodeInput";
import { type Fault, offsetOf } from "../editor/language";
import { sqlLanguage } from "./language";

interface Props extends Pick<CodeInputProps, "value" | "onChange" | "onSubmit" | "lines" | "inputRef"> {
  project: number;
  /** Why the text was refused. Only a mistake in it is shown here. */
  error?: Error | null;
}

export const isMistake = (error?: Error | null): error is Problem =>
  error instanceof Problem && error.code === "invalid_sql";

function faultOf({ message }: Problem, sql: string): Fault {
  const [, line, column] = /^line (\d+), column (\d+): /.exec(message) ?? [];
  return { detail: message, offset: line ? offsetOf(sql, Number(line), Number(column)) : undefined };
}

/** An editor of SQL that completes views, columns, keys and values. */
export function SqlInput({ project, error, lines = 6, ...input }: Props) {
  return (
    <CodeInput
      label="SQL"
      placeholder="SELECT service, count() FROM logs GROUP BY service"
      language={sqlLanguage(project)}
      lines={lines}
      fault={isMistake(error) ? faultOf(error, input.value) : undefined}
      {...input}
    />
  );
}
