import type { ReactNode } from "react";
import { Sparkline } from "../charts/Sparkline";
import { statusColour } from "../spans/status";
import { Loaded } from "../ui/States";
import { type Column, Table } from "../ui/Table";
import { countText } from "../ui/text";
import { ErrorShare, errorShare, latencyText, rateText } from "./figures";
import { type Figures, type Page, stepText, useFigures } from "./page";

const mostRows = 500;
const sparklineBars = 30;

interface Props {
  page: Page;
  label: string;
  /** The field that has a row for each of its values, and its column's title. */
  by: "service" | "operation";
  title: string;
  search: string;
  name: (value: string) => ReactNode;
  /** The value whose row is marked. */
  current?: string;
  empty: ReactNode;
}

/** Rate, errors and latency for each service or route. */
export function FiguresTable({ page, label, by, title, search, name, current, empty }: Props) {
  const params = { ...page.select(search), by, limit: mostRows };
  const figures = useFigures(params);
  const overTime = useFigures({ ...params, step: stepText(page.range, sparklineBars), percentiles: false });
  const nameOf = ({ group }: Figures) => group[by] ?? "";
  const history = Map.groupBy(overTime.data?.rows ?? [], nameOf);
  const trend = (row: Figures, figure: "count" | "errors") => (
    <Sparkline
      label={`${figure === "count" ? "Requests" : "Errors"} over time`}
      values={history.get(nameOf(row))?.map((step) => step[figure]) ?? [0]}
      colour={statusColour(figure === "count" ? "unset" : "error")}
    />
  );

  const columns: Column<Figures>[] = [
    { title, kind: "wide", cell: (row) => name(nameOf(row)), order: { name: "name", by: nameOf } },
    {
      title: "Rate",
      kind: "number",
      order: { name: "rate", by: ({ count }) => count },
      cell: (row) => (
        <span className="trend" title={`${countText(row.count)} in all`}>
          {rateText(row.rate)} {trend(row, "count")}
        </span>
      ),
    },
    {
      title: "Errors",
      kind: "number",
      order: { name: "errors", by: errorShare },
      cell: (row) => (
        <span className="trend" title={`${countText(row.errors)} in all`}>
          <ErrorShare {...row} /> {trend(row, "errors")}
        </span>
      ),
    },
    ...(["p50", "p95", "p99"] as const).map((title) => latencyColumn(title, `${title}_ms`)),
    latencyColumn("Time", "total_ms"),
  ];
  return (
    <Loaded query={figures} lines={6}>
      {({ rows, truncated }) =>
        rows.length === 0 ? (
          empty
        ) : (
          <div className="figures">
            <Table
              {...{ label, rows, columns }}
              rowKey={nameOf}
              isCurrent={(row) => nameOf(row) === current}
              sorting={{ by: page.state.sort ?? "-rate", onChange: (sort) => page.update({ sort }, true) }}
            />
            {truncated && <p className="table-empty">These are the {mostRows} busiest. Search to find any other.</p>}
          </div>
        )
      }
    </Loaded>
  );
}

export function latencyColumn(title: string, figure: keyof Figures & `${string}_ms`): Column<Figures> {
  return {
    title,
    kind: "number",
    cell: (row) => latencyText(row[figure]),
    order: { name: title.toLowerCase(), by: (row) => row[figure] ?? 0 },
  };
}
