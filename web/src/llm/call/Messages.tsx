import { Ban, Brain, Copy, Paperclip, Wrench } from "lucide-react";
import { use, useState } from "react";
import { valueText } from "../../api/json";
import { IconButton } from "../../ui/Button";
import { copy } from "../../ui/Copy";
import { capitalised, classes, counted } from "../../ui/text";
import type { Message, Part } from "./call";
import { LongText, MatcherContext } from "./LongText";

const shownLast = 4;

const textOf = (part: Part) => part.text || valueText(part.arguments);

interface Props {
  messages: Message[];
  /** The result of each tool call, which is shown with it. */
  results: Map<Part, Part>;
  isAnswer?: boolean;
}

/** Messages in order. A long history is folded up to its last question, so that the answer is in sight. */
export function Messages({ messages, results, isAnswer }: Props) {
  const matcher = use(MatcherContext);
  const [isWhole, setWhole] = useState(false);
  const paired = new Set(results.values());
  const own = messages
    .map(({ role, parts }, place) => ({ role, place, parts: parts.filter((part) => !paired.has(part)) }))
    .filter(({ parts }) => parts.length > 0);
  const first = own[0]?.role === "system" ? 1 : 0;
  const recent = Math.max(
    first,
    own.length - shownLast,
    own.findLastIndex(({ role }) => role === "user"),
  );
  const earlier = isAnswer ? [] : own.slice(first, recent);
  const isSought = (part?: Part) => part && matcher?.test(textOf(part));
  const isFolded =
    !isWhole &&
    earlier.length > 1 &&
    !earlier.some(({ parts }) => parts.some((part) => isSought(part) || isSought(results.get(part))));
  const list = (some: typeof own) =>
    some.map((message) => <Said key={message.place} {...{ ...message, results, isAnswer }} />);
  if (!isFolded) return list(own);
  return (
    <>
      {list(own.slice(0, first))}
      <button type="button" className="link earlier-messages" onClick={() => setWhole(true)}>
        Show {counted(earlier.length, "earlier message")}
      </button>
      {list(own.slice(recent))}
    </>
  );
}

function Said({ role, parts, results, isAnswer }: Message & Omit<Props, "messages">) {
  const name = capitalised(role || "message");
  return (
    <article className={classes("said", isAnswer && "answer")} data-role={role} aria-label={name}>
      <div className="row said-head">
        <h3>{name}</h3>
        <IconButton
          icon={Copy}
          label="Copy the message"
          className="small push"
          onClick={() => copy(parts.map(textOf).join("\n\n"))}
        />
      </div>
      {parts.map((part, place) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a message never changes
        <PartOf key={place} part={part} result={results.get(part)} lines={role === "system" ? 6 : isAnswer ? 40 : 12} />
      ))}
    </article>
  );
}

function PartOf({ part, result, lines }: { part: Part; result?: Part; lines: number }) {
  const text = textOf(part);
  switch (part.type) {
    case "text":
      return <LongText text={text} lines={lines} />;
    case "tool_call":
      return <ToolUse call={part} result={result} />;
    case "tool_result":
      return <ToolUse result={part} />;
    case "media":
      // Its address is only ever shown: fetching it would tell its host who is looking.
      return (
        <p className="row media">
          <Paperclip /> <b className="nowrap">{part.media_type || "Media"}</b>
          <span className="muted ellipsis" title={text.slice(0, 500)}>
            {[part.name, text.slice(0, 500)].filter(Boolean).join(" ")}
          </span>
        </p>
      );
    case "reasoning":
      return (
        <div className="aside">
          <p className="row aside-title">
            <Brain /> Reasoning{!text && ", which the provider does not show"}
          </p>
          {text && <LongText text={text} lines={4} />}
        </div>
      );
    default:
      return (
        <div className={classes("aside", part.type === "refusal" && "refusal")}>
          <p className="row aside-title">
            {part.type === "refusal" && <Ban />} {part.name || capitalised(part.type)}
          </p>
          <LongText text={text} lines={6} />
        </div>
      );
  }
}

function ToolUse({ call, result }: { call?: Part; result?: Part }) {
  const { name, id } = call ?? result ?? {};
  return (
    <figure className="tool-use" aria-label={`Tool ${name ?? ""}`}>
      <figcaption className="row">
        <Wrench /> <b className="mono">{name || "A tool"}</b>
        {result?.is_error && <span className="badge bad">failed</span>}
        <small className="mono ellipsis push">{id}</small>
      </figcaption>
      <dl>
        {Object.entries({ Arguments: call, Result: result }).map(
          ([title, part]) =>
            part && (
              <div key={title}>
                <dt>{title}</dt>
                <dd className="mono">
                  <LongText text={textOf(part)} />
                </dd>
              </div>
            ),
        )}
      </dl>
    </figure>
  );
}
