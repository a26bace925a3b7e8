import { useQuery } from "@tanstack/react-query";
import { Link, Navigate, useSearch } from "@tanstack/react-router";
import { ScanSearch, SearchX } from "lucide-react";
import { useState } from "react";
import { read, retryFailed } from "../api/queries";
import { useProject } from "../api/session";
import { useTargets } from "../llm/links";
import { useTraceTarget } from "../spans/TraceLink";
import { exactTimeText, zonePreference } from "../time/format";
import { Button } from "../ui/Button";
import { useTitle } from "../ui/hooks";
import { Page } from "../ui/Page";
import { Empty, ErrorNote, Note, Skeleton } from "../ui/States";
import { findPath, useFindId } from "./IdBox";
import { maxIdLength } from "./id";
import { type Finds, Results } from "./Results";
import "./find.css";

export function FindPage() {
  const { id = "", to, everywhere } = useSearch({ strict: false });
  const [asked, setAsked] = useState(0);
  useTitle(id, "Find", useProject().name);
  return (
    <Page>
      <Question key={id} id={id} onAskAgain={() => setAsked(asked + 1)} />
      {id ? (
        <Answer key={asked} id={id} to={to} opensNamed={!everywhere} />
      ) : (
        <Empty icon={ScanSearch} title="Paste any id">
          <p>
            That of a trace, span, error, LLM call, request, customer or order, or a whole <code>traceparent</code>{" "}
            header. It is looked for in every field of all that the project keeps.
          </p>
        </Empty>
      )}
    </Page>
  );
}

function Question({ id, onAskAgain }: { id: string; onAskAgain: () => void }) {
  const [typed, setTyped] = useState(id);
  const find = useFindId();
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (typed.trim() === id) onAskAgain();
        else find(typed);
      }}
    >
      <h1>Find an id</h1>
      <div className="row">
        <input
          className="find-question mono"
          aria-label="Id"
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          // biome-ignore lint/a11y/noAutofocus: the box is all that an empty page has
          autoFocus={!id}
          maxLength={maxIdLength}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <Button type="submit" look="primary">
          Find
        </Button>
      </div>
    </form>
  );
}

/** What the indexes know shows at once, and a trace or an error opens without waiting for the rest. */
function Answer({ id, to, opensNamed }: { id: string; to?: string; opensNamed: boolean }) {
  const [question, traceTarget] = [{ project: useProject().id, id, to }, useTraceTarget()];
  const once = { staleTime: 0, refetchOnWindowFocus: false, refetchOnReconnect: false };
  const indexed = useQuery({ ...read("/projects/{project}/find", { ...question, indexed: true }), ...once });
  const trace_id = opensNamed && indexed.data && traceNamedBy(indexed.data);
  const event = opensNamed && indexed.data && errorNamedBy(indexed.data);
  const targets = useTargets();
  const all = useQuery({
    ...read("/projects/{project}/find", question),
    ...once,
    enabled: indexed.isSuccess && !trace_id && !event,
  });
  if (event)
    return (
      <Navigate to="/projects/$project/errors/$event" params={{ project: String(question.project), event }} replace />
    );
  if (trace_id) return <Navigate {...traceTarget({ trace_id, span_id: indexed.data?.span_id ?? "" })} replace />;

  const [finds, error] = [all.data ?? indexed.data, indexed.error ?? all.error];
  const call = opensNamed && finds && callNamedBy(finds);
  if (call) return <Navigate {...targets.call(call)} replace />;

  const isFound = finds?.signals.some(({ fields }) => fields.length > 0);
  const isLooking = !error && (!all.data || all.isFetching);
  return (
    <>
      {error && <ErrorNote error={error} onRetry={retryFailed} />}
      {all.data && <Coverage finds={all.data} id={id} to={to} />}
      {finds && isFound && <Results finds={finds} />}
      {isLooking && <Skeleton lines={isFound ? 2 : 6} />}
      {finds && !isFound && !isLooking && !error && <Nothing id={finds.id} />}
    </>
  );
}

const traceNamedBy = ({ id, signals }: Finds) =>
  signals
    .flatMap(({ fields }) => fields)
    .flatMap(({ field, traces }) => (field === "trace_id" ? traces : []))
    .find(({ trace_id }) => id.replaceAll("-", "").endsWith(trace_id.replace(/^0+/, "")))?.trace_id;

const errorNamedBy = ({ id, signals }: Finds) =>
  signals.some(({ signal, fields }) => signal === "errors" && fields.some(({ field }) => field === "event_id")) && id;

function callNamedBy({ id, signals }: Finds) {
  const found = signals.find(({ signal }) => signal === "llm")?.fields.find(({ field }) => field === "id");
  return found && { id: id.replaceAll("-", "").toLowerCase(), time: found.first };
}

/** Says so if only a part of what is kept was searched. */
function Coverage({ finds, id, to }: { finds: Finds; id: string; to?: string }) {
  const [params, zone] = [{ project: String(useProject().id) }, zonePreference.use()];
  const [stopped] = finds.signals
    .flatMap(({ scanned_from }) => scanned_from ?? [])
    .toSorted((a, b) => Date.parse(b) - Date.parse(a));
  const link = (text: string, to?: string) => (
    <Link to={findPath} params={params} search={{ id, to, everywhere: "1" }}>
      {text}
    </Link>
  );
  return (
    <>
      {to && (
        <Note>
          This is only what came before {Date.parse(to) ? exactTimeText(to, zone) : to}. {link("Start from now")}
        </Note>
      )}
      {stopped && (
        <Note>
          There was time to read every field back to {exactTimeText(stopped, zone)}. Before that, messages, numbers and
          short values were not searched. {link("Search further back", stopped)}
        </Note>
      )}
    </>
  );
}

function Nothing({ id }: { id: string }) {
  const { services } = useProject();
  return (
    <Empty icon={SearchX} title="Not found">
      <p>
        No field that was searched has the value <code className="find-id">{id}</code>, and no message mentions it
        {services && `, in the services that you see (${services.join(", ")})`}.
      </p>
      <p>It may be only part of a value, be older than the project keeps, or belong to another project.</p>
    </Empty>
  );
}
