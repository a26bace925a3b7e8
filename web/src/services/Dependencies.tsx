import { Panel } from "../ui/Panel";
import { Segments } from "../ui/Segments";
import { Loaded } from "../ui/States";
import { Table } from "../ui/Table";
import { shortText } from "../ui/text";
import { latencyColumn } from "./FiguresTable";
import { ErrorShare } from "./figures";
import { type Figures, noFocus, type Page, useFigures } from "./page";

const listed = 50;

const kinds = {
  database: { title: "Database statements", column: "Statement", empty: "It ran no statement in this time range." },
  call: { title: "Outbound calls", column: "Call", empty: "It made no call in this time range." },
};

/** The statements and calls that a service waits for. Rollups do not say which route made them. */
export function Dependencies(props: { page: Page; search: string }) {
  return (
    <>
      <Slowest {...props} category="database" />
      <Slowest {...props} category="call" />
    </>
  );
}

function Slowest({ page, search, category }: { page: Page; search: string; category: keyof typeof kinds }) {
  const { title, column, empty } = kinds[category];
  const { state, update } = page;
  const sort = state.rank === "time" ? "-total_ms" : "-p95_ms";
  const figures = useFigures({ ...page.select(search), category, by: "operation,peer", sort, limit: listed });
  const isCurrent = ({ group }: Figures) =>
    state.category === category && group.operation === (state.call ?? "") && group.peer === (state.peer ?? "");
  const name = (row: Figures) => {
    const { operation: call, peer } = row.group;
    return (
      <button
        type="button"
        className="row-target dependency"
        title={call}
        aria-pressed={isCurrent(row)}
        onClick={() => update({ ...noFocus, ...(!isCurrent(row) && { category, peer, call }) }, true)}
      >
        <span className="mono">{call || "no name"}</span> <small>{peer}</small>
      </button>
    );
  };
  const aside = (
    <>
      {state.operation && <small>of every route</small>}
      <span className="push">
        <Segments
          label={`Order of ${title.toLowerCase()}`}
          value={state.rank === "time" ? "time" : "p95"}
          options={{ p95: "Slowest", time: "Most time" }}
          onChange={(rank) => update({ rank: rank === "time" ? rank : undefined }, true)}
        />
      </span>
    </>
  );
  return (
    <Panel title={title} aside={aside}>
      <Loaded query={figures}>
        {({ rows, truncated }) => (
          <div className="panel-scroll figures">
            <Table
              {...{ rows, empty, isCurrent }}
              label={title}
              rowKey={({ group }) => `${group.peer}\n${group.operation}`}
              columns={[
                { title: column, kind: "wide", cell: name },
                { title: "Count", kind: "number", cell: ({ count }) => shortText(count) },
                { title: "Errors", kind: "number", cell: (row) => <ErrorShare {...row} /> },
                latencyColumn("p50", "p50_ms"),
                latencyColumn("p95", "p95_ms"),
                latencyColumn("Total", "total_ms"),
              ]}
            />
            {truncated && <p className="table-empty">These are the first {listed}.</p>}
          </div>
        )}
      </Loaded>
    </Panel>
  );
}
