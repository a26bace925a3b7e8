import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { SearchX } from "lucide-react";
import { useMemo, useState } from "react";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { TimeChart } from "../charts/TimeChart";
import { formatOf } from "../charts/units";
import { FirstSteps } from "../setup/FirstSteps";
import { second, stepFor } from "../time/range";
import { Button } from "../ui/Button";
import { Tabs } from "../ui/Segments";
import { Empty, Loaded } from "../ui/States";
import { Cardinality } from "./Cardinality";
import { linkTo } from "./MetricList";
import { type Catalogue, type Metric, matching } from "./metric";
import type { Page } from "./page";
import { rangeQuery, timelineOf } from "./promql";
import { queryOf, questionsOf, unitOf } from "./recipes";

const views = { charts: "Charts", series: "Series by metric" };
const chartsAtOnce = 12;

/** What there is, before any query: a small chart of each metric, and which have the most series. */
export function Overview({ page }: { page: Page }) {
  const { state, update, catalogue } = page;
  // The count is of all of a project's series.
  const options = useProject().services ? { charts: views.charts } : views;
  const view = state.view === "series" && "series" in options ? "series" : "charts";
  return (
    <Tabs
      label="Views"
      value={view}
      options={options}
      onChange={(view) => update({ view: view === "series" ? view : undefined })}
    >
      <div className="scroll view stack">
        {view === "series" ? (
          <Cardinality page={page} />
        ) : (
          <Loaded query={catalogue} lines={8}>
            {(all) => <Charts key={state.find} page={page} catalogue={all} />}
          </Loaded>
        )}
      </div>
    </Tabs>
  );
}

function Charts({ page, catalogue }: { page: Page; catalogue: Catalogue }) {
  const [count, setCount] = useState(chartsAtOnce);
  const { services } = useProject();
  const metrics = matching(catalogue, page.state.find);
  const isAllDerived = catalogue.values().every(({ isDerived }) => isDerived);
  if (metrics.length === 0) {
    return (
      <Empty icon={SearchX} title="No metric matches in this time range">
        <p>Every word must be in a metric's name or its help.</p>
      </Empty>
    );
  }
  return (
    <>
      {isAllDerived && !services && <NoneSent page={page} />}
      {isAllDerived && <h2>From your logs, spans, errors and LLM calls</h2>}
      <div className="metric-cards">
        {metrics.slice(0, count).map((metric) => (
          <Card key={metric.name} page={page} metric={metric} />
        ))}
      </div>
      {metrics.length > count && (
        <div>
          <Button onClick={() => setCount(count + chartsAtOnce)}>Chart more</Button>
        </div>
      )}
    </>
  );
}

function NoneSent({ page }: { page: Page }) {
  const intake = useQuery(read("/projects/{project}/intake", { project: page.project, days: 7 }));
  const hasSent = intake.data?.rows.some(({ signal, outcome }) => signal === "metrics" && outcome === "accepted");
  return (
    <FirstSteps
      signal="metrics"
      title={hasSent ? "No metrics in this time range" : "No metrics yet"}
      onShow={page.refresh}
    />
  );
}

function Card({ page, metric }: { page: Page; metric: Metric }) {
  const { project, range } = page;
  const step = Math.max(second, stepFor(range, 80));
  const answer = useQuery(rangeQuery(project, queryOf({ metric }, step), range, step));
  const [question = ""] = Object.keys(questionsOf({ metric }, step));
  const series = answer.data?.series;
  const timeline = useMemo(
    () => ({
      ...timelineOf(series ?? [], range, step, series?.length === 1 ? question : ""),
      format: formatOf(unitOf({ metric })),
    }),
    [series, range, step, question, metric],
  );
  return (
    <section className="card panel" aria-label={metric.name}>
      <div className="panel-head">
        <h3 className="mono ellipsis" title={`${metric.name}\n${metric.help}`}>
          <Link {...linkTo(page, metric)}>{metric.name}</Link>
        </h3>
        <small className="push">{question}</small>
      </div>
      <Loaded query={answer} lines={4}>
        {({ series }) =>
          series.length > 0 ? (
            <TimeChart
              label={`${question} of ${metric.name}`}
              timeline={timeline}
              shape="lines"
              height={120}
              onSelect={page.goTo}
            />
          ) : (
            <p className="table-empty">Nothing to chart in this range.</p>
          )
        }
      </Loaded>
    </section>
  );
}
