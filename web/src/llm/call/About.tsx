import { Link, useNavigate } from "@tanstack/react-router";
import { Building2, FileText, MessagesSquare, UserRound, Waypoints } from "lucide-react";
import { term } from "../../search/edit";
import { latencyText } from "../../services/figures";
import { TraceLink, useTraceTarget } from "../../spans/TraceLink";
import { FactList } from "../../ui/FactList";
import { useKeys } from "../../ui/hooks";
import { numberText } from "../../ui/text";
import { useTargets, weekAround } from "../links";
import { Cost, spendOf, Tokens } from "../marks";
import type { CallRow } from "../signal";
import { failureText } from "./call";
import { LongText } from "./LongText";

/** t leads to a call's trace, and c to its conversation. */
export function useCallKeys(row?: CallRow) {
  const [navigate, targets, traceTarget] = [useNavigate(), useTargets(), useTraceTarget()];
  useKeys({
    t: row?.trace_id ? () => navigate(traceTarget(row)) : undefined,
    c: row?.conversation ? () => navigate(targets.conversation(row.conversation, row.id)) : undefined,
  });
}

/** A call's main figures. */
export function Facts({ row }: { row: CallRow }) {
  const writingMs = row.duration_ms - (row.first_token_ms ?? row.duration_ms);
  const speed = writingMs >= 100 && row.output_tokens && (1000 * row.output_tokens) / writingMs;
  return (
    <FactList
      facts={{
        Cost: <Cost {...spendOf([row])} />,
        Tokens: <Tokens rows={[row]} />,
        Latency: latencyText(row.duration_ms),
        "First token": row.first_token_ms ? latencyText(row.first_token_ms) : undefined,
        Speed: speed ? `${numberText(Math.round(speed))} tokens/s` : undefined,
        Finish: row.finish_reason,
        Provider: row.provider,
      }}
    />
  );
}

const endings: Partial<Record<string, string>> = {
  error: "The call failed.",
  timeout: "The provider did not answer in time.",
  interrupted: "The caller left before the answer was complete.",
  refused: "A budget refused this call, so it was never sent.",
};

export function Failure({ row }: { row: CallRow }) {
  if (row.status === "ok") return null;
  return (
    <div className={`note ${row.status === "interrupted" ? "caution" : "failed"} call-failure`}>
      <b>{endings[row.status]}</b>
      {failureText(row) && <LongText text={failureText(row)} lines={6} />}
    </div>
  );
}

/** Where else a call leads. */
export function Links({ row, except }: { row: CallRow; except?: "trace" }) {
  const targets = useTargets();
  return (
    <div className="row wrap call-links">
      {row.trace_id && except !== "trace" && (
        <TraceLink row={row} className="button" title="Open the trace (t)">
          <Waypoints /> Trace
        </TraceLink>
      )}
      {row.conversation && (
        <Link {...targets.conversation(row.conversation, row.id)} className="button" title={row.conversation}>
          <MessagesSquare /> Conversation
        </Link>
      )}
      <Tags row={row} />
    </div>
  );
}

const tags = { prompt: FileText, user: UserRound, customer: Building2 };

/** A tag leads to the calls that share it, in the week around this one. */
export function Tags({ row }: { row: CallRow }) {
  const targets = useTargets();
  return (["prompt", "user", "customer"] as const)
    .filter((tag) => row[tag])
    .map((tag) => {
      const Icon = tags[tag];
      return (
        <Link
          key={tag}
          {...targets.calls({ ...weekAround(row.time), q: term(tag, row[tag]) })}
          className="button quiet"
          title={`The calls of this ${tag}`}
        >
          <Icon /> <span className="unseen">{tag}</span>
          <span className="ellipsis">{row[tag]}</span>
          {tag === "prompt" && row.prompt_version && <span className="badge">{row.prompt_version}</span>}
        </Link>
      );
    });
}
