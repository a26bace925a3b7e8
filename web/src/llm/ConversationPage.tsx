import { useQuery } from "@tanstack/react-query";
import { Link, useSearch } from "@tanstack/react-router";
import { List, MessagesSquare, RefreshCw, Waypoints } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import type { Reply } from "../api/client";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { term } from "../search/edit";
import { latencyText } from "../services/figures";
import { NotFound } from "../shell/DeadEnds";
import { TraceLink } from "../spans/TraceLink";
import { elapsedText, timeText, zonePreference } from "../time/format";
import { minute } from "../time/range";
import { IconButton } from "../ui/Button";
import { FactList } from "../ui/FactList";
import { Found } from "../ui/Found";
import { useKeys, useLinkKeys, useTitle } from "../ui/hooks";
import { Note } from "../ui/States";
import { counted, countText } from "../ui/text";
import { Failure, Tags } from "./call/About";
import { Cut, NoBodies } from "./call/CallDetails";
import type { Part } from "./call/call";
import { Messages } from "./call/Messages";
import { pairResults } from "./call/pairing";
import { LlmNav } from "./LlmNav";
import { useTargets } from "./links";
import { Cost, spendOf, Tokens } from "./marks";
import "./conversation.css";

const path = "/projects/{project}/llm/conversations/{conversation}";

type Conversation = Reply<"get", typeof path>;
type Turn = Conversation["calls"][number];

export function ConversationPage() {
  const { id = "", call } = useSearch({ strict: false });
  const project = useProject();
  const query = useQuery({ ...read(path, { project: project.id, conversation: id }), enabled: id !== "" });
  useTitle(id, "Conversation", project.name);
  useKeys({ r: () => query.refetch() });
  useLinkKeys(".turn-link");
  if (!id) return <NotFound />;
  return (
    <>
      <LlmNav tools={<IconButton icon={RefreshCw} label="Refresh" onClick={() => query.refetch()} />} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <main className="scroll call-page" tabIndex={0}>
        <Found query={query} noun="conversation">
          {(conversation) => <Shown id={id} chosen={call} {...conversation} />}
        </Found>
      </main>
    </>
  );
}

function Shown({ id, chosen, calls, truncated, totals }: Conversation & { id: string; chosen?: string }) {
  const results = useMemo(() => pairResults(calls.flatMap(({ input, output }) => [...input, ...output])), [calls]);
  const [first, last] = [calls[0], calls.at(-1)];
  if (!first || !last) return null;
  const isSilent = calls.every(({ bodies }) => bodies !== "shown");
  return (
    <div className="stack conversation">
      <Head {...{ id, totals, first }} last={truncated ? undefined : last} />
      {truncated && <Note>Only its first {counted(calls.length, "call")} are shown here. The list has them all.</Note>}
      {isSilent && <NoBodies state={last.bodies} time={last.time} />}
      <ol className="turns" aria-label="Calls">
        {calls.map((turn) => (
          <OneTurn key={turn.id} isChosen={turn.id === chosen && calls.length > 1} {...{ turn, results, isSilent }} />
        ))}
      </ol>
    </div>
  );
}

function Head({ id, totals, first, last }: { id: string; totals: Conversation["totals"]; first: Turn; last?: Turn }) {
  const targets = useTargets();
  const start = Date.parse(first.time);
  const since = { from: new Date(start - minute).toISOString(), to: undefined };
  const isEstimated = Boolean(totals.estimated_calls);
  return (
    <div className="stack">
      <h1 className="row">
        <MessagesSquare /> <span className="unseen">Conversation</span> <span className="ellipsis">{id}</span>
      </h1>
      <FactList
        facts={{
          Cost: <Cost cost={totals.cost_usd} unpriced={totals.unpriced_calls} isEstimated={isEstimated} />,
          Calls: countText(totals.calls),
          Tokens: <Tokens rows={[{ ...totals, estimated: isEstimated }]} />,
          Began: timeText(start, zonePreference.use()),
          Lasted: last && elapsedText(Date.parse(last.time) + last.duration_ms - start),
        }}
      />
      <div className="row wrap call-links">
        <Link {...targets.calls({ ...since, q: term("conversation", id), env: undefined })} className="button">
          <List /> List its calls
        </Link>
        <Tags row={first} />
      </div>
    </div>
  );
}

/** A call, with what was said since the one before. */
function OneTurn(props: { turn: Turn; results: Map<Part, Part>; isChosen: boolean; isSilent: boolean }) {
  const { turn, results, isChosen, isSilent } = props;
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (isChosen) element.current?.scrollIntoView({ block: "nearest" });
  }, [isChosen]);
  return (
    <li className="messages">
      <Messages messages={turn.input} results={results} />
      <div ref={element} className="messages turn" aria-current={isChosen || undefined}>
        {turn.cut && <Cut />}
        {turn.bodies !== "shown" && !isSilent && <NoBodies state={turn.bodies} time={turn.time} />}
        <Messages messages={turn.output} results={results} isAnswer />
        <Failure row={turn} />
        <div className="row wrap turn-facts">
          <Link {...useTargets().call(turn)} className="turn-link">
            {turn.model || "The call"}
          </Link>
          <time dateTime={turn.time}>{timeText(Date.parse(turn.time), zonePreference.use())}</time>
          <span>{latencyText(turn.duration_ms)}</span>
          {turn.pricing !== "none" && (
            <>
              <Tokens rows={[turn]} />
              <Cost {...spendOf([turn])} />
            </>
          )}
          {turn.trace_id && (
            <TraceLink row={turn} className="row push">
              <Waypoints /> Trace
            </TraceLink>
          )}
        </div>
      </div>
    </li>
  );
}
