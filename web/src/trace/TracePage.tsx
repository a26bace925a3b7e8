import { useParams } from "@tanstack/react-router";
import { SearchX } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { useProject } from "../api/session";
import { TraceErrors } from "../issues/TraceErrors";
import { TraceCallsContext, useTraceCalls } from "../llm/trace";
import { Button } from "../ui/Button";
import { useSettled, useTitle } from "../ui/hooks";
import { Empty, ErrorNote, Skeleton } from "../ui/States";
import { Details } from "./Details";
import { Notices } from "./Notices";
import { type Lines, rereadMs, traceIdOf, useAnalysis, useLines } from "./reads";
import { Account, readAgain, Summary } from "./Summary";
import { Toolbar } from "./Toolbar";
import { type Trace, traceOf, withoutSpans } from "./trace";
import { useFind } from "./useFind";
import { useTraceView } from "./useTraceView";
import { Waterfall } from "./Waterfall";
import "./trace.css";

export function TracePage() {
  const traceId = traceIdOf(useParams({ strict: false }).trace ?? "");
  if (traceId) return <TraceById key={traceId} traceId={traceId} />;
  return (
    <NoTrace>
      <Empty icon={SearchX} title="This is not a trace id">
        <p>One has up to 32 hexadecimal digits. Something may have been added to the link.</p>
      </Empty>
    </NoTrace>
  );
}

function NoTrace({ children }: { children: ReactNode }) {
  useTitle("Trace", useProject().name);
  return <main className="explorer trace">{children}</main>;
}

function TraceById({ traceId }: { traceId: string }) {
  const { query, isArriving } = useAnalysis(traceId);
  const lines = useLines(traceId, isArriving);
  const trace = useMemo(() => {
    const hasOnlyLines = query.data === null && lines.items.length > 0;
    const analysis = hasOnlyLines ? withoutSpans(lines.items) : query.data;
    return analysis && traceOf(analysis, lines.items);
  }, [query.data, lines.items]);

  if (trace) return <Shown {...{ traceId, trace, lines, isArriving }} error={query.error} />;
  const error = query.error ?? (trace === null && lines.query.error);
  if (error) {
    return (
      <NoTrace>
        <ErrorNote error={error} onRetry={readAgain} />
      </NoTrace>
    );
  }
  return (
    <NoTrace>
      {trace === null && lines.query.isSuccess ? <Unknown traceId={traceId} /> : <Skeleton lines={12} />}
    </NoTrace>
  );
}

function Unknown({ traceId }: { traceId: string }) {
  const { name, services } = useProject();
  return (
    <Empty icon={SearchX} title="No such trace here">
      <p>
        {name} has no span or log line of <span className="mono">{traceId}</span>
        {services && ` in the services that you see (${services.join(", ")})`}.
      </p>
      <p>
        It may not have been sampled, be older than the project keeps, or belong to another project. If it is still on
        its way, it will appear here: this page looks again for a minute.
      </p>
      <Button onClick={readAgain}>Look again</Button>
      <TraceErrors traceId={traceId} refetchInterval={false} />
    </Empty>
  );
}

function Shown(props: { traceId: string; trace: Trace; lines: Lines; isArriving: boolean; error: Error | null }) {
  const { traceId, trace, lines, isArriving, error } = props;
  const view = useTraceView(trace);
  const { state, update } = view;
  // The address follows the typing, since a box that waited for it would lose keys.
  const [typed, setTyped] = useState(state.find ?? "");
  const settled = useSettled(typed);
  useEffect(() => {
    if (settled !== (state.find ?? "")) update({ find: settled });
  }, [settled, state.find, update]);
  const found = useFind(traceId, view, typed);
  const calls = useTraceCalls(traceId, isArriving && rereadMs);

  return (
    <TraceCallsContext value={calls}>
      <main className="explorer trace">
        <Summary {...{ traceId, trace, lines }} />
        <Account view={view} />
        <TraceErrors traceId={traceId} refetchInterval={isArriving && rereadMs} />
        <div className="explorer-body">
          <div className="explorer-main">
            {error && <ErrorNote error={error} onRetry={readAgain} />}
            <Notices {...{ view, lines, isArriving }} />
            <Toolbar {...{ view, found, typed }} onType={setTyped} />
            <Waterfall view={view} matches={found.matches} />
          </div>
          <Details traceId={traceId} view={view} onFind={setTyped} />
        </div>
      </main>
    </TraceCallsContext>
  );
}
