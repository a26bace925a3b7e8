import { Check, Minus } from "lucide-react";
import { counted } from "../../ui/text";
import type { ErrorEvent } from "./event";
import { Fold } from "./Fold";
import { Part } from "./Part";

type Explanation = ErrorEvent["grouping"];

const bases: Record<Explanation["basis"], string> = {
  fingerprint: "the fingerprint that its sender chose",
  stack: "its type, message and stack",
  exception: "its type and message, since it has no stack to go by",
  message: "its message",
};

/** Why an event is in its issue. */
export function Grouping({ grouping, isMerged }: { grouping: Explanation; isMerged: boolean }) {
  const parts = grouping.parts.map((part, place) => ({ ...part, place }));
  const list = (listed: typeof parts) => (
    <ul className="grouping">
      {listed.map(({ place, kind, value, used, reason }) => (
        <li key={place}>
          {used ? <Check aria-label="used" /> : <Minus aria-label="left out" />}
          <span className="muted">{kind}</span>
          <span>
            <code>{value}</code> {reason && <small>{reason}</small>}
          </span>
        </li>
      ))}
    </ul>
  );
  const leftOut = parts.filter(({ used }) => !used);
  return (
    <Part title="Grouping">
      <p className="muted">
        This event was grouped by {bases[grouping.basis]}: every event with these parts is in this issue.
        {isMerged && " The issue also has events of other fingerprints."}
      </p>
      {list(parts.filter(({ used }) => used))}
      {leftOut.length > 0 && (
        <Fold className="unused-parts" summary={`${counted(leftOut.length, "part")} left out`}>
          {list(leftOut)}
        </Fold>
      )}
      <small>
        Fingerprint <code>{grouping.fingerprint}</code>, by version {grouping.version} of the rules.
      </small>
    </Part>
  );
}
