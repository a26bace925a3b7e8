import { useQuery } from "@tanstack/react-query";
import { Copy, EyeOff, FileX } from "lucide-react";
import { valueText } from "../../api/json";
import { read } from "../../api/queries";
import { useProject } from "../../api/session";
import { now } from "../../time/clock";
import { day } from "../../time/range";
import { IconButton } from "../../ui/Button";
import { copy } from "../../ui/Copy";
import { Found } from "../../ui/Found";
import { Note } from "../../ui/States";
import { bytesText, counted } from "../../ui/text";
import type { CallRow } from "../signal";
import { Facts, Failure, Links } from "./About";
import { Bill } from "./Bill";
import { type Call, type Said, useCall } from "./call";
import { LongText } from "./LongText";
import { Messages } from "./Messages";
import { pairResults } from "./pairing";
import "./call.css";

/** A call in one column, for a panel. What its row has is shown at once. */
export function CallDetails({ row, except }: { row: CallRow; except?: "trace" }) {
  const query = useCall(row.id, row.time);
  const known = query.data ?? row;
  return (
    <>
      <Facts row={known} />
      <Links row={known} except={except} />
      <Failure row={known} />
      <Found query={query} noun="call" lines={6}>
        {(call) => (
          <>
            <Exchange {...call} />
            <Bill call={call} />
            {call.body && <Offered said={call.body.conversation} />}
          </>
        )}
      </Found>
    </>
  );
}

/** What was asked and answered, or why that is not shown. */
export function Exchange({ bodies, body, time }: Pick<Call, "bodies" | "body" | "time">) {
  if (!body) return <NoBodies state={bodies} time={time} />;
  const { input, output } = body.conversation;
  const results = pairResults([...input, ...output]);
  return (
    <section className="messages" aria-label="Messages">
      {body.cut && <Cut />}
      {input.length + output.length === 0 && <Note>No message could be read from it. Raw has what was sent.</Note>}
      <Messages messages={input} results={results} />
      <Messages messages={output} results={results} isAnswer />
    </section>
  );
}

export const Cut = () => <Note>It was too long to keep whole, so a part is missing here.</Note>;

/** Says why there is no request or response to show. */
export function NoBodies({ state, time }: { state: Call["bodies"]; time: string }) {
  const kept = useQuery(read("/projects/{project}/retention", { project: useProject().id })).data;
  const days = kept?.llm_bodies_days ?? Number.POSITIVE_INFINITY;
  const [title, why] =
    state === "hidden"
      ? ["hidden from viewers", "Members and admins can read them."]
      : now() - Date.parse(time) > days * day
        ? ["no longer kept", `This project keeps them for ${counted(days, "day")}.`]
        : kept?.discard_llm_bodies
          ? [
              "turned off",
              "This project records only the usage of its calls. An admin can change that in its settings.",
            ]
          : [
              "not recorded",
              "The caller turned them off or its span had none, or they were left out while the spool was full.",
            ];
  return (
    <div className="row no-bodies">
      {state === "hidden" ? <EyeOff /> : <FileX />}
      <p>
        <b>The request and response are {title}.</b> {why}
      </p>
    </div>
  );
}

/** The request's parameters, and the tools that it offered. */
export function Offered({ said: { parameters, tools } }: { said: Said }) {
  const values = Object.entries(parameters ?? {}).map(([name, value]) => ({ name, value }));
  return (
    <>
      {values.length > 0 && (
        <section aria-label="Parameters">
          <h3 className="detail-title">Parameters</h3>
          <dl className="field-list call-parameters">
            {values.map(({ name, value }) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>
                  <LongText text={valueText(value)} lines={4} />
                </dd>
              </div>
            ))}
          </dl>
        </section>
      )}
      {tools && tools.length > 0 && (
        <section aria-label="Tools offered">
          <h3 className="detail-title">Tools offered</h3>
          {tools.map(({ name, description, parameters }, place) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: a name may come twice
            <details key={place} className="offered-tool">
              <summary className="ellipsis">
                <b className="mono">{name}</b> <span className="muted">{description?.slice(0, 200)}</span>
              </summary>
              {description && <LongText text={description} />}
              {parameters != null && <LongText text={valueText(parameters)} lines={30} />}
            </details>
          ))}
        </section>
      )}
    </>
  );
}

/** The request and the response as they are stored. */
export function RawBodies({ row }: { row: CallRow }) {
  const raw = (name: string, text = "") => (
    <section className="raw-body" aria-label={`The ${name}`}>
      <div className="row">
        <h3 className="detail-title">{name}</h3>
        <small className="push">{bytesText(new Blob([text]).size)}</small>
        <IconButton
          icon={Copy}
          label={`Copy the ${name}`}
          className="small"
          disabled={!text}
          onClick={() => copy(text)}
        />
      </div>
      <div className="code mono">
        {text ? <LongText text={text} lines={200} /> : <p className="long-text muted">None</p>}
      </div>
    </section>
  );
  return (
    <Found query={useCall(row.id, row.time)} noun="call">
      {(call) =>
        call.body ? (
          <>
            {call.body.cut && <Cut />}
            {raw("request", call.body.request)}
            {raw("response", call.body.response)}
          </>
        ) : (
          <NoBodies state={call.bodies} time={call.time} />
        )
      }
    </Found>
  );
}
