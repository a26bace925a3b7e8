import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useMemo } from "react";
import { download } from "../api/client";
import { ChartWithLegend } from "../charts/Legend";
import type { Shape } from "../charts/plot";
import { AddToDashboard } from "../dashboards/AddToDashboard";
import { elapsedText } from "../time/format";
import type { Range } from "../time/range";
import { Button } from "../ui/Button";
import { Tabs } from "../ui/Segments";
import { ErrorNote, Note } from "../ui/States";
import { counted, countText } from "../ui/text";
import { ResultTable } from "./ResultTable";
import { firstNumber, mostSeries, postSql, type SqlRequest, type SqlResult, timelineOf } from "./result";

export const views = { table: "Table", lines: "Lines", bars: "Bars" };

type View = keyof typeof views;

interface Props {
  project: number;
  request: SqlRequest & { parameters: Record<string, string | string[]> };
  result: SqlResult;
  range: Range;
  view: View;
  onView: (view: View) => void;
  onZoom: (range: Range) => void;
}

async function saveAsCsv(project: number, request: SqlRequest) {
  const url = URL.createObjectURL(await (await postSql(project, "sql/export", request)).blob());
  download(url, "result.csv");
  URL.revokeObjectURL(url);
}

/** A result as a table or a chart, with the ways to take it elsewhere. */
export function Answer({ project, request, result, range, view, onView, onZoom }: Props) {
  const saving = useMutation({ mutationFn: () => saveAsCsv(project, request) });
  const isOneNumber = result.rows.length === 1 && result.columns.length === 1 && firstNumber(result) !== null;
  const shape = view === "table" ? undefined : view;
  const type = shape ? "timeseries" : isOneNumber ? "number" : "table";
  const tools = (
    <>
      <small className="nowrap sql-count" role="status">
        {counted(result.rows.length, "row")} in {elapsedText(Math.max(1, result.elapsed_ms))}
      </small>
      <Button icon={Download} disabled={saving.isPending} onClick={() => saving.mutate()}>
        <span className="not-on-phone">CSV</span>
      </Button>
      <AddToDashboard
        panel={{ title: result.columns.at(-1)?.name, type, shape, queries: [{ sql: request.sql }] }}
        parameters={request.parameters}
        labelled
      />
    </>
  );
  return (
    <Tabs label="Show the result as" value={view} options={views} onChange={onView} tools={tools}>
      {saving.error && <ErrorNote error={saving.error} />}
      {result.truncated && <Note>These are the first {countText(result.rows.length)} rows; there are more.</Note>}
      {shape ? <Chart {...{ result, range, shape, onZoom }} /> : <ResultTable result={result} />}
    </Tabs>
  );
}

function Chart({ result, range, shape, onZoom }: Pick<Props, "result" | "range" | "onZoom"> & { shape: Shape }) {
  const timeline = useMemo(() => timelineOf(result, range), [result, range]);
  if (!timeline)
    return <Note>A chart needs a column of times and one of numbers. Any other columns name its series.</Note>;
  if (timeline.series.length === 0) return <Note>There is nothing to chart: no row has a number.</Note>;
  return (
    <div className="sql-chart">
      <ChartWithLegend label="the result over time" timeline={timeline} shape={shape} onSelect={onZoom} />
      {timeline.truncated && <small>These are the {mostSeries} series with the largest values.</small>}
    </div>
  );
}
