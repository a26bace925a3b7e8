import { useMemo } from "react";
import { paletteColour, type Series, total } from "../charts/series";
import { Swatch, TimeChart } from "../charts/TimeChart";
import { useIsolation } from "../charts/useIsolation";
import { durationText } from "../time/range";
import { usePhone } from "../ui/hooks";
import { type Column, Table } from "../ui/Table";
import { countText } from "../ui/text";
import type { JoinedAnswer } from "./Answers";
import type { Page } from "./page";
import { timelineOf } from "./series";

export interface AnswerProps {
  page: Page;
  answer: JoinedAnswer;
  format: (value: number) => string;
}

const maxLines = 100;

type Line = Series & Record<"last" | "lowest" | "mean" | "highest", number> & { id: string };

function linesOf({ series, queries, range, step }: JoinedAnswer) {
  const timeline = timelineOf(series, range, step);
  const lines = timeline.series.map(({ name, values }, index) => {
    const { query = 0, labels = {} } = series[index] ?? {};
    const known = values.filter((value) => value !== null);
    const labelled = queries.length > 1 ? `${query + 1}: ${name}` : name;
    return {
      id: `${query}/${name}`,
      name: Object.keys(labels).length > 0 ? labelled : (queries[query] ?? ""),
      values,
      last: known.at(-1) ?? Number.NaN,
      lowest: known.length > 0 ? Math.min(...known) : Number.NaN,
      mean: total(known) / known.length,
      highest: known.length > 0 ? Math.max(...known) : Number.NaN,
    };
  });
  const highest = lines.sort((one, other) => (other.mean || 0) - (one.mean || 0)).slice(0, maxLines);
  return { ...timeline, series: highest.map((line, index): Line => ({ ...line, colour: paletteColour(index) })) };
}

/** The series as lines, above a table of their figures in which a click shows one alone. */
export function SeriesChart({ page, answer, format }: AnswerProps) {
  const all = useMemo(() => ({ ...linesOf(answer), format }), [answer, format]);
  const [timeline, buttonFor] = useIsolation(all);
  const figure = (title: string, name: "last" | "lowest" | "mean" | "highest"): Column<Line> => ({
    title,
    kind: "number",
    cell: (line) => (Number.isNaN(line[name]) ? "–" : format(line[name])),
    order: { name, by: (line) => line[name] || 0 },
  });
  const isPhone = usePhone();

  return (
    <>
      <TimeChart
        label="The queries over time"
        timeline={timeline}
        shape="lines"
        height={isPhone ? 200 : 300}
        onSelect={page.goTo}
      />
      <Table
        label="Series"
        rows={all.series}
        rowKey={({ id }) => id}
        sorting={{ by: page.state.sort ?? "-mean", onChange: (sort) => page.update({ sort }, true) }}
        columns={[
          {
            title: "Series",
            kind: "wide",
            order: { name: "name", by: ({ name }) => name },
            cell: (line) => (
              <button type="button" className="row mono group-name" {...buttonFor(line.name)}>
                <Swatch colour={line.colour} />
                {line.name}
              </button>
            ),
          },
          !isPhone && figure("Lowest", "lowest"),
          !isPhone && figure("Mean", "mean"),
          !isPhone && figure("Highest", "highest"),
          figure("Last", "last"),
        ]}
      />
      <small>
        A point every {durationText(answer.step)}.
        {answer.series.length > maxLines &&
          ` These are the ${maxLines} series of ${countText(answer.series.length)} with the highest means.`}
      </small>
    </>
  );
}
