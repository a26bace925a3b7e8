import { total } from "../charts/series";
import { countText } from "../ui/text";
import { dollarsText, exactDollarsText, sumOf } from "./money";
import type { CallRow } from "./signal";
import "../spans/spans.css";
import "./marks.css";

/** From the foot of a bar up, so that failures share a baseline. */
export const statuses = ["error", "timeout", "refused", "interrupted", "ok"];

export const statusColour = (status: string) => `var(--status-${status})`;

export function Status({ status }: Pick<CallRow, "status">) {
  return (
    <span className={status === "ok" ? "muted" : status === "interrupted" ? "worrying" : "failing"}>{status}</span>
  );
}

/** What one call or several cost. `unpriced` counts the calls that the amount leaves out for want of a price. */
export interface Spend {
  cost: number | null;
  unpriced: number;
  isEstimated: boolean;
}

export const spendOf = (rows: CallRow[]): Spend => ({
  cost: sumOf(rows.map(({ cost_usd }) => cost_usd)),
  unpriced: rows.filter(({ pricing }) => pricing === "unpriced").length,
  isEstimated: rows.some(({ estimated }) => estimated),
});

export const Estimated = () => (
  <abbr className="estimated" title="Estimated, in whole or in part: the provider did not report the tokens">
    ≈
  </abbr>
);

/** An amount never stands for calls whose cost is not known. */
export function Cost({ cost, unpriced, isEstimated }: Spend) {
  if (cost === null && unpriced === 0) return <span className="muted">–</span>;
  if (cost === null) return <span className="badge caution">unpriced</span>;
  return (
    <span className="cost">
      {unpriced > 0 && <span className="badge caution">+{countText(unpriced)} unpriced</span>}
      <span title={exactDollarsText(cost)}>
        {isEstimated && <Estimated />}
        {dollarsText(cost)}
      </span>
    </span>
  );
}

type Usage = Pick<CallRow, "input_tokens" | "cache_read_tokens" | "cache_write_tokens" | "output_tokens" | "estimated">;

/** All that a model was given, whether from its cache or not. */
const tokensIn = (row: Usage) => total([row.input_tokens, row.cache_read_tokens, row.cache_write_tokens]);

/** The tokens that went in and came out. */
export function Tokens({ rows }: { rows: Usage[] }) {
  if (rows.every(({ input_tokens }) => input_tokens === null)) return <span className="muted">–</span>;
  return (
    <span className="nowrap" title="Tokens in, with those of the cache, and tokens out">
      {rows.some(({ estimated }) => estimated) && <Estimated />}
      {countText(total(rows.map(tokensIn)))} → {countText(total(rows.map(({ output_tokens }) => output_tokens)))}
    </span>
  );
}
