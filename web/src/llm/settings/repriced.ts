import type { RowOf } from "../../api/client";
import { counted, countText } from "../../ui/text";
import { dollarsText } from "../money";

export type Repriced = Pick<RowOf<"/projects/{project}/llm/repricings">, "calls" | "changed" | "difference_usd">;

export function repricedText({ calls, changed, difference_usd: difference }: Repriced): string {
  const by = difference === 0 ? "" : `, by ${difference > 0 ? "+" : "−"}${dollarsText(Math.abs(difference))}`;
  return `${countText(changed)} of ${counted(calls, "call")} changed${by}`;
}
