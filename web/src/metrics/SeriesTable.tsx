import { timeText, zonePreference } from "../time/format";
import { second } from "../time/range";
import { type Column, Table } from "../ui/Table";
import type { JoinedAnswer } from "./Answers";
import { queryOf } from "./recipes";
import type { AnswerProps } from "./SeriesChart";
import { seriesName } from "./series";

type Row = JoinedAnswer["series"][number];

const maxSamples = 20;

const lastValue = ({ points }: Row) => points.at(-1)?.[1] ?? Number.NaN;

/** Each series' value at the end of the range, with a column for each label. */
export function SeriesTable({ page, answer: { series, queries, range }, format }: AnswerProps) {
  const zone = zonePreference.use();
  const labels = [...new Set(series.flatMap(({ labels }) => Object.keys(labels)))];
  const labelColumn = (label: string): Column<Row> => ({
    title: label,
    order: { name: `label.${label}`, by: ({ labels }) => labels[label] ?? "" },
    cell({ labels: { [label]: value }, query }) {
      const recipe = page.recipes[query];
      if (!recipe || !value || label === "__name__") return <code>{value}</code>;
      const filtered = queryOf({ ...recipe, where: { ...recipe.where, [label]: value } }, page.step);
      return (
        <button
          type="button"
          className="mono group-name"
          title="Show only this"
          onClick={() => page.setQuery(query, filtered)}
        >
          {value}
        </button>
      );
    },
  });
  // A range such as up[5m] gives several samples, which are the point of asking for it.
  const values = (row: Row) =>
    row.points.length === 1 ? (
      <span title={String(lastValue(row))}>{format(lastValue(row))}</span>
    ) : (
      row.points.slice(-maxSamples).map(([time, value]) => (
        <div key={time}>
          {value} <small>{timeText(time, zone)}</small>
        </div>
      ))
    );
  return (
    <>
      <div className="series-table">
        <Table
          label="Values"
          rows={series}
          rowKey={({ query, labels }) => `${query}/${seriesName(labels)}`}
          sorting={{ by: page.state.sort ?? "", onChange: (sort) => page.update({ sort }, true) }}
          columns={[
            queries.length > 1 && { title: "Query", cell: ({ query }) => query + 1 },
            ...labels.map(labelColumn),
            {
              title: "Value",
              kind: "number",
              cell: values,
              order: { name: "value", by: (row) => lastValue(row) || 0 },
            },
          ]}
        />
      </div>
      <small>
        At {timeText(range.to, zone, second)}.
        {series.some(({ points }) => points.length > maxSamples) && ` A series shows its last ${maxSamples} samples.`}
      </small>
    </>
  );
}
