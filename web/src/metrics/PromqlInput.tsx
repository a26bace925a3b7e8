import { useProject } from "../api/session";
import { CodeInput, type CodeInputProps } from "../editor/CodeInput";
import type { Range } from "../time/range";
import { promql } from "./language";

interface Props extends Omit<CodeInputProps, "language"> {
  /** When the suggested metrics, labels and values were seen. */
  range: Range;
  /** Names to suggest after a dollar sign. */
  variables?: string[];
}

export function PromqlInput({ range, variables = [], ...input }: Props) {
  const language = promql(useProject().id, range, variables);
  return <CodeInput placeholder="PromQL, such as sum(rate(http_requests_total[5m]))" language={language} {...input} />;
}
