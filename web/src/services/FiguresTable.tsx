import type { ReactNode } from "react";
import { Sparkline } from "../charts/Sparkline";
import { paletteColour } from "../charts/series";
import { statusColour } from "../spans/status";
import { Loaded } from "../ui/States";
import { type Column, Table } from "../ui/Table";
import { ErrorShare, errorShare, latencyText, rateText } from "./figures";
import { type Figures, type Page, stepText, useFigures } from "./page";

const mostRows = 500;
const sparklineBars = 30;

const trends = {
  Rate: { of: (step: Figures) => step.rate, colour: statusColour("unset") },
  Errors: { of: (step: Figures) => step.errors, colour: statusColour("error") },
  p95: { of: (step: Figures) => step.p95_ms ?? 0, colour: paletteColour(1) },
};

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
  const overTime = useFigures({ ...params, step: stepText(page.range, sparklineBars) });
  const nameOf = ({ group }: Figures) => group[by] ?? "";
  const history = Map.groupBy(overTime.data?.rows ?? [], nameOf);
  const trend = (row: Figures, name: keyof typeof trends) => (
    <Sparkline
      label={`${name} over time`}
      values={history.get(nameOf(row))?.map(trends[name].of) ?? [0]}
      colour={trends[name].colour}
    />
  );

  const columns: Column<Figures>[] = [
    { title, kind: "wide", cell: (row) => name(nameOf(row)), order: { name: "name", by: nameOf } },
    {
      title: "Rate",
      kind: "number",
      order: { name: "rate", by: ({ count }) => count },
      cell: (row) => (
        <span className="trend">
          {rateText(row.rate)} {trend(row, "Rate")}
        </span>
      ),
    },
    {
      title: "Errors",
      kind: "number",
      order: { name: "errors", by: errorShare },
      cell: (row) => (
        <span className="trend">
          <ErrorShare {...row} /> {trend(row, "Errors")}
        </span>
      ),
    },
    latencyColumn("p50", "p50_ms"),
    {
      ...latencyColumn("p95", "p95_ms"),
      cell: (row) => (
        <span className="trend">
          {latencyText(row.p95_ms)} {trend(row, "p95")}
        </span>
      ),
    },
    latencyColumn("p99", "p99_ms"),
    latencyColumn("Total", "total_ms"),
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
    order: { name: figure.replace("_ms", ""), by: (row) => row[figure] ?? 0 },
  };
}
