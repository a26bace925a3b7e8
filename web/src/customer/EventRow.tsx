import { Check, ChevronDown, CircleCheck, CircleX, Copy, Flag, Info, TriangleAlert } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";
import { valueText } from "../api/json";
import { putOnClipboard } from "../ui/clipboard";
import { capitalised } from "../ui/text";
import { Advice } from "./parts";
import type { CustomerEvent } from "./source";
import { durationText, exactText, typeText, whenText } from "./words";

const looks = {
  succeeded: { Icon: CircleCheck, tone: "good", word: "Succeeded" },
  failed: { Icon: CircleX, tone: "bad", word: "Failed" },
  warning: { Icon: TriangleAlert, tone: "caution", word: "Warning" },
  info: { Icon: Info, tone: "plain", word: "Information" },
  milestone: { Icon: Flag, tone: "good", word: "Milestone" },
};

interface Props {
  event: CustomerEvent;
  /** The row above has the same advice, so this one has it only in its details. */
  repeatsCause: boolean;
  actions?: ReactNode;
}

export function EventRow({ event, repeatsCause, actions }: Props) {
  const { outcome, milestone, message, type, time, explanation } = event;
  const { Icon, tone, word } = looks[milestone && ["succeeded", "info"].includes(outcome) ? "milestone" : outcome];
  const [open, setOpen] = useState(false);
  return (
    <li>
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          <span className="ca-outcome" data-tone={tone}>
            <Icon role="img" aria-label={word} />
          </span>
          <div className="ca-story">
            <strong>{message || (type ? `${typeText(type)}: ${word.toLowerCase()}` : word)}</strong>
            <time dateTime={time}>{capitalised(whenText(time))}</time>
            {explanation && <p>{explanation.sentence}</p>}
            {explanation && (open || !repeatsCause) && <Advice explanation={explanation} />}
          </div>
          <ChevronDown />
        </summary>
        {open && <Facts event={event} />}
      </details>
      {actions && <div className="ca-actions">{actions}</div>}
    </li>
  );
}

function Facts({ event }: { event: CustomerEvent }) {
  const { time, type, stage_summary, latency_ms, context, correlation_id, id } = event;
  const facts: [string, string][] = [
    ["When", exactText(time)],
    ["Type", type && typeText(type)],
    ["Time taken", stage_summary || (latency_ms === null ? "" : durationText(latency_ms))],
  ];
  const ofProduct = Object.entries(context ?? {}).map(([name, value]): [string, string] => [name, valueText(value)]);
  const list = (pairs: [string, string][]) =>
    pairs.map(
      ([name, text]) =>
        text && (
          <Fragment key={name}>
            <dt>{typeText(name)}</dt>
            <dd>{text}</dd>
          </Fragment>
        ),
    );
  return (
    <dl className="ca-facts">
      {list(facts)}
      {list(ofProduct)}
      <dt>Reference</dt>
      <dd>
        <Reference text={correlation_id || id} />
      </dd>
    </dl>
  );
}

function Reference({ text }: { text: string }) {
  const [copied, setCopied] = useState(false);
  return (
    <>
      <code>{text}</code>{" "}
      <button
        type="button"
        className="ca-link"
        onClick={() => setCopied(putOnClipboard(text))}
        onBlur={() => setCopied(false)}
      >
        {copied ? <Check /> : <Copy />}
        <span aria-live="polite">{copied ? "Copied" : "Copy"}</span>
      </button>
      <p className="ca-aside">Quote this if you contact support.</p>
    </>
  );
}
