import { capitalised, countText, sentence, shortText } from "../../ui/text";
import { PriceLink } from "../links";
import { Estimated } from "../marks";
import { exactDollarsText } from "../money";
import type { Call } from "./call";

type Item = NonNullable<Call["quote"]["lines"]>[number];

const counts = ["input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"] as const;

const unitText = (unit: string) => capitalised(unit.replace(/_tokens$/, "").replaceAll("_", " "));

/** How a call's cost comes about. The quote is by today's prices, which the call may not have been given. */
export function Bill({ call }: { call: Call }) {
  const { quote, cost_usd: cost } = call;
  if (call.pricing === "none") return <p className="bill-notes">No usage is known of this call, so it has no cost.</p>;
  const isCurrent = quote.cost_usd === cost;
  return (
    <section aria-label="Cost">
      <h3 className="detail-title">Cost</h3>
      <table className="bill">
        <thead>
          <tr>
            <th scope="col">Tokens</th>
            <th scope="col">Count</th>
            <th scope="col">Rate</th>
            <th scope="col">Amount</th>
          </tr>
        </thead>
        <tbody>
          {isCurrent && quote.priced ? (
            // biome-ignore lint/suspicious/noArrayIndexKey: a unit may come twice
            quote.lines?.map((item, place) => <Priced key={place} item={item} model={call.model} />)
          ) : (
            <Counted call={call} />
          )}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row" colSpan={3}>
              Total
            </th>
            <td>
              {cost !== null && call.estimated && <Estimated />}
              {cost === null ? <span className="badge caution">unpriced</span> : exactDollarsText(cost)}
            </td>
          </tr>
        </tfoot>
      </table>
      <Notes call={call} isCurrent={isCurrent} />
    </section>
  );
}

function Priced({ item, model }: { item: Item; model: string }) {
  return (
    <tr>
      <th scope="row">
        {unitText(item.unit)} {item.model !== model && <small>{item.model}</small>}
      </th>
      <td>{countText(item.count)}</td>
      <td>
        {exactDollarsText(item.rate_usd)} {item.per > 1 && <small>/ {shortText(item.per)}</small>}
      </td>
      <td>{exactDollarsText(item.amount_usd)}</td>
    </tr>
  );
}

const Counted = ({ call }: { call: Call }) =>
  counts
    .filter((unit) => call[unit])
    .map((unit) => (
      <tr key={unit}>
        <th scope="row">{unitText(unit)}</th>
        <td>{countText(call[unit] ?? 0)}</td>
        <td className="muted">–</td>
        <td className="muted">–</td>
      </tr>
    ));

function Notes({ call, isCurrent }: { call: Call; isCurrent: boolean }) {
  const { quote, reasoning_tokens: reasoning } = call;
  const repriced = quote.cost_usd === null ? "be unpriced" : `cost ${exactDollarsText(quote.cost_usd)}`;
  return (
    <div className="bill-notes">
      {Boolean(reasoning) && <p>{countText(reasoning ?? 0)} of the output tokens were reasoning.</p>}
      {call.estimated && <p>The tokens are estimated, in whole or in part: the provider did not report them all.</p>}
      {!isCurrent && <p>Its price has changed since it was recorded. Repriced, it would {repriced}.</p>}
      {isCurrent && quote.note && (
        <p>
          {sentence(quote.note)} {!quote.priced && call.model && <PriceLink model={call.model} />}
        </p>
      )}
      {isCurrent && quote.priced && <p>Priced by {quote.source}.</p>}
    </div>
  );
}
