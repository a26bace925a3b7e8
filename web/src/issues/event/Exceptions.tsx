import { MessageBlock } from "../../logs/Message";
import { withoutColours } from "../../logs/spans";
import { Code } from "../../ui/Copy";
import { Segments } from "../../ui/Segments";
import { counted } from "../../ui/text";
import { useIssueAddress } from "../issue";
import type { ErrorEvent } from "./event";
import { Fold } from "./Fold";
import { Frames } from "./Frames";
import { Text } from "./Pairs";
import { Part } from "./Part";
import { chainText } from "./stack";

const looks = { app: "App frames", all: "All frames", raw: "Raw" };

/** What was raised, and then each of its causes. */
export function Exceptions({ event: { exceptions, stack_text, source_map_problems = [] } }: { event: ErrorEvent }) {
  const [{ stack }, update] = useIssueAddress();
  const look = stack === "all" || stack === "raw" ? stack : "app";
  if (exceptions.length === 0 && !stack_text) return null;
  const hasStack = Boolean(stack_text) || exceptions.some(({ frames }) => frames.length > 0);
  const tools = hasStack && (
    <Segments
      label="Stack"
      value={look}
      options={looks}
      onChange={(stack) => update({ stack: stack === "app" ? undefined : stack }, true)}
    />
  );
  const chain = exceptions.toReversed().map((exception, place) => ({ ...exception, place }));
  return (
    <Part title={hasStack ? "Stack trace" : "Exception"} tools={tools}>
      {source_map_problems.length > 0 && (
        <Fold
          className="unmapped"
          summary={`Source maps were not applied to ${counted(source_map_problems.length, "file")}`}
        >
          {source_map_problems.map(({ path, reason }) => (
            <p key={path}>
              <code>{path}</code>: {reason}
            </p>
          ))}
        </Fold>
      )}
      {look === "raw" && hasStack ? (
        <Code label="the stack">{stack_text || chainText(exceptions)}</Code>
      ) : (
        chain.map(({ place, type, value, module, handled, mechanism, frames }) => (
          <div key={place} className="raised">
            <div className="row wrap">
              {(type || place > 0) && (
                <h3>
                  {place > 0 && <span className="muted">Caused by </span>}
                  {type}
                </h3>
              )}
              {module && <span className="muted mono">{module}</span>}
              {!["", "generic", "chained"].includes(mechanism) && (
                <span className="badge" title="What caught it">
                  {mechanism}
                </span>
              )}
              {place === 0 && handled === false && <span className="badge bad">Unhandled</span>}
            </div>
            {value && (
              <p className="exception-value">
                <Text>{withoutColours(value)}</Text>
              </p>
            )}
            <Frames frames={frames} foldsVendors={look === "app"} />
          </div>
        ))
      )}
      {look !== "raw" && stack_text && exceptions.every(({ frames }) => frames.length === 0) && (
        <MessageBlock text={stack_text} />
      )}
    </Part>
  );
}
