import { useQuery } from "@tanstack/react-query";
import { useSearch } from "@tanstack/react-router";
import { ChevronDown, Play, Square, SquareTerminal } from "lucide-react";
import { useRef, useState } from "react";
import { queryClient, retryFailed } from "../api/queries";
import { useProject } from "../api/session";
import { ScopeControls, UnreadableRange } from "../explore/SubjectBar";
import { type Subject, useSubject } from "../explore/subject";
import { suggesterOf } from "../explore/suggestions";
import type { Query } from "../shell/address";
import { rangeText } from "../time/range";
import { Button } from "../ui/Button";
import { useKeys, useTitle } from "../ui/hooks";
import { Menu, MenuItem } from "../ui/Menu";
import { Empty, ErrorNote, Note, Skeleton } from "../ui/States";
import { keyOf } from "../ui/text";
import { Answer, views } from "./Answer";
import examples from "./examples.json";
import { readSql } from "./result";
import { Schema } from "./Schema";
import { isMistake, SqlInput } from "./SqlInput";
import { parametersOf } from "./tokens";
import "./sql.css";

const keyOfParameter = (name: string) => `var-${name}`;

function valuesOf(sql: string, address: Query) {
  const values = parametersOf(sql).map(({ name, isList }) => {
    const text = address[keyOfParameter(name)] ?? "";
    return [name, isList ? text.split(",").flatMap((value) => value.trim() || []) : text] as const;
  });
  return Object.fromEntries(values);
}

const environmentsOf = (select: Subject["select"]) => suggesterOf({ signal: { name: "logs" }, select });

/** The query and its parameters as one text. */
const questionOf = (address: Query) =>
  JSON.stringify(Object.entries(address).filter(([key, value]) => value && (key === "sql" || key.startsWith("var-"))));

/** What is being typed, which is dropped whenever the address asks another question. */
function useDraft(basis: string) {
  const [edited, setEdited] = useState<{ basis: string; changes: Query }>({ basis, changes: {} });
  if (edited.basis !== basis) setEdited({ basis, changes: {} });
  return [edited.changes, (more: Query) => setEdited({ basis, changes: { ...edited.changes, ...more } })] as const;
}

export function SqlPage() {
  const { id: project, name } = useProject();
  useTitle("SQL", name);
  const address: Query = useSearch({ strict: false });
  const question = questionOf(address);
  const subject = useSubject<Query>({ ...address, q: question, live: undefined });
  const [changes, change] = useDraft(question);
  const draft = { ...address, ...changes };
  const [sql, typed] = [address.sql ?? "", draft.sql ?? ""];

  const request = { sql, ...rangeText(subject.range), environment: address.env, parameters: valuesOf(sql, address) };
  const query = readSql(project, request);
  const answer = useQuery({ ...query, enabled: sql.trim() !== "" });
  const run = (next: Query = changes) => {
    change(next);
    subject.update(next);
    if (questionOf({ ...address, ...next }) === question) subject.refresh();
  };
  const runExample = ({ sql, view }: Query) => run({ sql, view });

  const input = useRef<HTMLTextAreaElement>(null);
  useKeys({ "/": () => input.current?.focus(), "Mod+Enter": () => run() });
  const insert = (text: string) => {
    input.current?.focus();
    document.execCommand("insertText", false, text); // the only way that keeps the undo history
  };

  const content = () => {
    if (sql.trim() === "") return <Examples onChoose={runExample} />;
    if (isMistake(answer.error) && typed === sql) return null; // the editor says it
    if (answer.error) return <ErrorNote error={answer.error} onRetry={retryFailed} />;
    if (!answer.isFetching && (answer.isPlaceholderData || !answer.data)) return <Note>The query was stopped.</Note>;
    if (!answer.data) return <Skeleton lines={8} />;
    return (
      <div className="loaded" aria-busy={answer.isFetching}>
        <Answer
          {...{ project, request }}
          result={answer.data}
          range={subject.range}
          view={keyOf(views, address.view) ?? "table"}
          onView={(view) => subject.update({ view: view === "table" ? undefined : view })}
          onZoom={subject.zoom}
        />
      </div>
    );
  };

  return (
    <main className="explorer sql">
      <h1 className="unseen">SQL</h1>
      <div className="query-bar">
        <div className="query-search">
          <Button icon={Play} look="primary" title="Ctrl or ⌘ with Enter" onClick={() => run()}>
            Run
          </Button>
          <Menu
            align="start"
            trigger={
              <Button>
                Examples <ChevronDown />
              </Button>
            }
          >
            {examples.map((example) => (
              <MenuItem key={example.title} onSelect={() => runExample(example)}>
                {example.title}
              </MenuItem>
            ))}
          </Menu>
          {answer.isFetching && (
            <Button icon={Square} className="sql-stop" onClick={() => queryClient.cancelQueries(query)}>
              Stop
            </Button>
          )}
        </div>
        <ScopeControls subject={subject} suggesterFor={environmentsOf} />
      </div>
      <div className="explorer-body">
        <aside className="sql-schema" aria-label="Views">
          <Schema project={project} onInsert={insert} onRun={(sql) => runExample({ sql })} />
        </aside>
        <div className="explorer-main">
          <div className="sql-editor">
            <SqlInput
              project={project}
              inputRef={input}
              value={typed}
              error={typed === sql ? answer.error : undefined}
              onChange={(sql) => change({ sql })}
              onSubmit={() => run()}
            />
            <Parameters draft={draft} onChange={change} onSubmit={() => run()} />
          </div>
          {subject.isRangeUnreadable && <UnreadableRange />}
          {content()}
        </div>
      </div>
    </main>
  );
}

function Parameters(props: { draft: Query; onChange: (change: Query) => void; onSubmit: () => void }) {
  return parametersOf(props.draft.sql ?? "").map(({ name, isList }) => (
    <label key={name} className="row mono">
      {name}
      <input
        value={props.draft[keyOfParameter(name)] ?? ""}
        placeholder={isList ? "one, another" : undefined}
        onChange={({ target }) => props.onChange({ [keyOfParameter(name)]: target.value })}
        onKeyDown={({ key }) => key === "Enter" && props.onSubmit()}
      />
    </label>
  ));
}

function Examples({ onChoose }: { onChoose: (example: Query) => void }) {
  return (
    <div className="scroll sql-start">
      <Empty icon={SquareTerminal} title="Ask anything in ClickHouse's SQL">
        <p className="muted">
          The views hold the chosen time range and environment, so a query needs no filter on those.
        </p>
        <ul>
          {examples.map((example) => (
            <li key={example.title}>
              <button type="button" className="option" onClick={() => onChoose(example)}>
                {example.title}
              </button>
            </li>
          ))}
        </ul>
      </Empty>
    </div>
  );
}
