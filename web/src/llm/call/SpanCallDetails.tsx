import { Link } from "@tanstack/react-router";
import { Select } from "../../ui/Form";
import { useTargets } from "../links";
import type { CallRow } from "../signal";
import { CallDetails } from "./CallDetails";

interface Props {
  rows: CallRow[];
  chosen?: string;
  onChoose: (id: string) => void;
}

/** The call of a span, or one of the several that it made. */
export function SpanCallDetails({ rows, chosen, onChoose }: Props) {
  const targets = useTargets();
  const row = rows.find(({ id }) => id === chosen) ?? rows[0];
  if (!row) return null;
  const options = Object.fromEntries(
    rows.map(({ id, model, prompt }, index) => [id, `${index + 1}. ${model} ${prompt}`]),
  );
  return (
    <>
      {rows.length > 1 && (
        <Select label="Call" options={options} value={row.id} onChange={({ target }) => onChoose(target.value)} />
      )}
      <div className="row">
        <b className="mono ellipsis">{row.model}</b>
        <Link {...targets.call(row)} className="push nowrap">
          Open the call
        </Link>
      </div>
      <CallDetails key={row.id} row={row} except="trace" />
    </>
  );
}
