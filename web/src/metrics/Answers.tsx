import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { useMemo } from "react";
import { CreateAlert } from "../alerts/CreateAlert";
import { eventCaching } from "../api/queries";
import { formatOf } from "../charts/units";
import { AddToDashboard } from "../dashboards/AddToDashboard";
import { Tabs } from "../ui/Segments";
import { Empty, Loaded, Note } from "../ui/States";
import { countText, sentence } from "../ui/text";
import { Builder } from "./Builder";
import { type Page, queryKeys } from "./page";
import { instantQuery, rangeQuery } from "./promql";
import { unitOf } from "./recipes";
import { SeriesChart } from "./SeriesChart";
import { SeriesTable } from "./SeriesTable";

const views = { chart: "Chart", table: "Table" };

// More would take megabytes, and tell nobody anything.
const maxSeries = 1000;

/** What the page's queries come to, over the range or at its end. */
export function Answers({ page }: { page: Page }) {
  const { state, update, queries, recipes } = page;
  const view = state.view === "table" ? "table" : "chart";
  const answers = useAnswers(page, view);
  const [unit, otherUnit] = new Set(recipes.map((recipe) => (recipe ? unitOf(recipe) : "number")));
  const sharedUnit = unit && !otherUnit ? unit : "number";
  const format = useMemo(() => formatOf(sharedUnit), [sharedUnit]);
  const title = recipes
    .map((recipe, index) => (recipe ? `${recipe.question} of ${recipe.metric.name}` : queries[index]))
    .join(", ");

  const tools = (
    <>
      {queries.length === 1 && <CreateAlert rule={{ promql: queries[0] }} />}
      <AddToDashboard
        labelled
        panel={{
          title: title.slice(0, 100),
          type: view === "table" ? "table" : "timeseries",
          queries: queries.map((promql) => ({ promql })),
          unit: sharedUnit,
        }}
      />
    </>
  );
  const Shown = answers.data?.view === "table" ? SeriesTable : SeriesChart;
  return (
    <>
      {recipes.map((recipe, index) => recipe && <Builder key={queryKeys[index]} {...{ page, index, recipe }} />)}
      <Tabs
        label="Views"
        value={view}
        options={views}
        tools={tools}
        onChange={(view) => update({ view: view === "table" ? view : undefined, sort: undefined })}
      >
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
        <div className="scroll view stack" tabIndex={0}>
          <Loaded query={answers} lines={8}>
            {(answer) => (
              <>
                {answer.notes.map((note) => (
                  <Note key={note}>{sentence(note.replace(/^PromQL (info|warning): /, ""))}</Note>
                ))}
                {answer.series.length > 0 ? (
                  <Shown {...{ page, answer }} format={format} />
                ) : (
                  <NoSeries isInstant={answer.view === "table"} />
                )}
              </>
            )}
          </Loaded>
        </div>
      </Tabs>
    </>
  );
}

export type JoinedAnswer = ReturnType<typeof useAnswers> extends UseQueryResult<infer Data> ? Data : never;

/** The series of all queries, with what was asked, since the last answer stays on the page until the next comes. */
function useAnswers({ project, queries, range, step }: Page, view: keyof typeof views) {
  const ask = (query: string) =>
    view === "table"
      ? instantQuery(project, query, range.to, maxSeries + 1)
      : rangeQuery(project, query, range, step, maxSeries + 1);
  return useQuery({
    queryKey: ["events", "answers", project, queries, range, view],
    async queryFn({ signal }) {
      const answers = await Promise.all(queries.map((query) => ask(query).queryFn({ signal })));
      const series = answers.flatMap(({ series }, query) =>
        series.slice(0, maxSeries).map((one) => ({ ...one, query })),
      );
      const notes = answers.flatMap(({ series, notes }) =>
        series.length > maxSeries
          ? [`these are the first ${countText(maxSeries)} series; filter them, add them up or use topk to see others`]
          : notes,
      );
      if (series.some(({ isHistogram }) => isHistogram))
        notes.push("a native histogram shows as its count; histogram_quantile gives its percentiles");
      return { view, queries, range, step, series, notes: [...new Set(notes)] };
    },
    ...eventCaching,
  });
}

function NoSeries({ isInstant }: { isInstant: boolean }) {
  return (
    <Empty
      icon={SearchX}
      title={isInstant ? "No series at the end of this time range" : "No series in this time range"}
    >
      <p>
        Check the metric's name and its labels' values. A rate needs two samples within its window
        {isInstant && ", and a series that has had none for five minutes has ended"}.
      </p>
    </Empty>
  );
}
