import { useQuery } from "@tanstack/react-query";
import { Link, useSearch } from "@tanstack/react-router";
import { SearchX } from "lucide-react";
import { useRef, useState } from "react";
import type { RowOf } from "../api/client";
import { readEvents } from "../api/queries";
import { useProject } from "../api/session";
import { NoneMatching } from "../explore/NoEvents";
import { ScopeControls, UnreadableRange } from "../explore/SubjectBar";
import { type Subject, useSubject } from "../explore/subject";
import { suggesterOf } from "../explore/suggestions";
import { Moment } from "../time/Moment";
import { useKeys, useLinkKeys, useSettled, useTitle } from "../ui/hooks";
import { Empty, Loaded } from "../ui/States";
import { type Column, Table } from "../ui/Table";
import { capitalised, countText } from "../ui/text";
import { ActivityNav } from "./ActivityNav";
import { useTargets } from "./links";
import { activity, defaultFrom } from "./signal";

type Ranked = RowOf<"/projects/{project}/customers">;
type State = Partial<Record<"contains" | "env" | "from" | "to", string>>;

const mostRows = 200;

/** Customers, the most troubled first. */
export function CustomersPage() {
  const { contains, env, from = defaultFrom, to } = useSearch({ strict: false });
  const subject = useSubject<State>({ contains, env, from, to });
  useTitle("Customers", useProject().name);
  useLinkKeys(".ranking .row-target");
  return (
    <>
      <ActivityNav />
      <main className="explorer ranking">
        <h1 className="unseen">Customers</h1>
        <div className="query-bar">
          <Filter contains={contains} onChange={(contains) => subject.update({ contains }, true)} />
          <ScopeControls subject={subject} suggesterFor={(select) => suggesterOf({ signal: activity, select })} />
        </div>
        {subject.isRangeUnreadable && <UnreadableRange />}
        <div className="scroll">
          <Ranking subject={subject} />
        </div>
      </main>
    </>
  );
}

function Filter({ contains = "", onChange }: { contains?: string; onChange: (contains: string) => void }) {
  const box = useRef<HTMLInputElement>(null);
  // The address follows a moment later, so it cannot hold the text while that is being typed.
  const [typed, setTyped] = useState<string>();
  useKeys({ "/": () => box.current?.focus() });
  return (
    <input
      ref={box}
      type="search"
      aria-label="Filter customers"
      placeholder="Filter customers by name…"
      autoComplete="off"
      spellCheck={false}
      maxLength={255}
      value={typed ?? contains}
      onBlur={() => setTyped(undefined)}
      onChange={({ target }) => {
        setTyped(target.value);
        onChange(target.value);
      }}
    />
  );
}

function Ranking({ subject }: { subject: Subject<State> }) {
  const { state, selection } = subject;
  const contains = useSettled(state.contains?.trim());
  const ranking = useQuery(
    readEvents("/projects/{project}/customers", {
      project: selection.project,
      from: selection.from,
      to: state.to && selection.to,
      environment: state.env,
      contains,
      limit: mostRows,
    }),
  );
  const none = contains ? (
    <Empty icon={SearchX} title="No customer matches">
      <p>None with such a name had an event in this time range{state.env && " and environment"}.</p>
    </Empty>
  ) : (
    <NoneMatching signal={activity} subject={subject} />
  );
  return (
    <Loaded query={ranking} lines={8}>
      {({ rows, truncated }) => (rows.length === 0 ? none : <RankingTable rows={rows} truncated={truncated} />)}
    </Loaded>
  );
}

const tones = { failing: "bad", degraded: "caution", healthy: "good" };

const counts = (title: string, of: (row: Ranked) => number, tone?: string): Column<Ranked> => ({
  title,
  kind: "number",
  cell: (row) => <span className={of(row) === 0 ? "muted" : tone}>{countText(of(row))}</span>,
});

function RankingTable({ rows, truncated }: { rows: Ranked[]; truncated: boolean }) {
  const targets = useTargets();
  const name = (row: Ranked) => (
    <div className="row">
      <span className={`badge health ${tones[row.health]}`}>{capitalised(row.health)}</span>
      <Link {...targets.customer(row)} className="row-target">
        {row.customer}
      </Link>
      <span className="muted">{row.environment}</span>
    </div>
  );
  return (
    <>
      <Table
        label="Customers"
        rows={rows}
        rowKey={({ customer, environment }) => `${customer}\n${environment}`}
        columns={[
          { title: "Customer", kind: "wide", cell: name },
          counts("Yours to fix", (row) => row.operator_failures, "own-fault"),
          counts("Theirs to fix", (row) => row.failed - row.operator_failures, "their-fault"),
          counts("Warnings", (row) => row.warnings),
          counts("Events", (row) => row.events),
          { title: "Latest", kind: "number", cell: (row) => <Moment time={row.last_event_at} /> },
        ]}
      />
      {truncated && <p className="table-empty">These are the {mostRows} most troubled. Filter to find any other.</p>}
    </>
  );
}
