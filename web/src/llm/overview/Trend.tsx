import { useMemo } from "react";
import { paletteColour, type Series, type Timeline, total } from "../../charts/series";
import { Swatch, TimeChart } from "../../charts/TimeChart";
import { AddToDashboard } from "../../dashboards/AddToDashboard";
import type { Panel as DashboardPanel } from "../../dashboards/model";
import { allOf, term } from "../../search/edit";
import { durationText } from "../../time/range";
import { Panel } from "../../ui/Panel";
import { Loaded } from "../../ui/States";
import { type Figures, useFigures } from "./figures";
import { type Measure, measures } from "./measures";
import { nounOf, type Page } from "./page";

const chartedGroups = 7;

/** The groups that have a colour of their own: those that cost most. */
export const chartedOf = (groups: Figures[] = []) => groups.slice(0, chartedGroups).map(({ name }) => name);

export const restColour = "var(--line-strong)";

interface Steps {
  ofWhole: Figures[];
  ofGroups: Figures[];
}

function seriesOf(
  { ofWhole, ofGroups }: Steps,
  names: string[],
  by: string,
  measure: Measure,
  hasRest: boolean,
): Series[] {
  const steps = Map.groupBy(ofGroups, ({ name }) => name);
  const series = names.map((name, index) => ({
    name: name || `no ${nounOf(by)}`,
    colour: paletteColour(index),
    values: steps.get(name)?.map(measure.of) ?? ofWhole.map(() => null),
  }));
  if (!hasRest) return series;
  if (!measure.addsUp)
    return [...series, { name: "all calls", colour: "var(--text)", values: ofWhole.map(measure.of) }];
  const rest = ofWhole.map((step, index) => {
    const left = (measure.of(step) ?? 0) - total(series.map(({ values }) => values[index] ?? 0));
    return left > 1e-10 ? left : 0;
  });
  return [...series, { name: "the rest", colour: restColour, values: rest }];
}

/** The chart as a dashboard's panel. SQL cannot follow a search, so with one a share of tokens has none. */
function panelOf({ aggregates, shareInSql }: Measure, { q, by }: Page): DashboardPanel | undefined {
  if (aggregates) return { queries: aggregates.map((agg) => ({ signal: "llm", q, agg, by: [by] })) };
  if (q.trim()) return undefined;
  const sql = `SELECT toStartOfInterval(time, INTERVAL {step:UInt32} SECOND) AS bucket, ${by},
  ${shareInSql} AS share
FROM llm
WHERE ${by} IN (SELECT ${by} FROM llm GROUP BY ${by} ORDER BY sum(cost_usd) DESC LIMIT ${chartedGroups})
GROUP BY bucket, ${by} ORDER BY bucket`;
  return { unit: "ratio", queries: [{ sql }] };
}

/** The chosen figure over time, for each of the groups that cost most. */
export function Trend({ page, groups }: { page: Page; groups: ReturnType<typeof useFigures> }) {
  const { by, step } = page;
  const measure = measures[page.show];
  const names = useMemo(() => chartedOf(groups.data?.rows), [groups.data?.rows]);
  const hasRest = (groups.data?.rows.length ?? 0) > names.length;
  const whole = useFigures(page.overTime);
  const parts = useFigures(
    { ...page.overTime, by, q: allOf(page.selection.q, hasRest ? term(by, ...names) : "") },
    { timed: Boolean(measure.isTimed), enabled: names.length > 0 && !groups.isPlaceholderData },
  );
  const timeline = useMemo((): Timeline | undefined => {
    if (!whole.data || !parts.data) return undefined;
    const steps = { ofWhole: whole.data.rows, ofGroups: parts.data.rows };
    const series = seriesOf(steps, names, by, measure, hasRest).filter(({ values }) =>
      values.some((value) => value !== null),
    );
    return { times: steps.ofWhole.map(({ time }) => time), step, format: measure.format, series };
  }, [whole.data, parts.data, names, by, measure, hasRest, step]);
  const error = groups.error ?? whole.error ?? parts.error ?? parts.timing.error;
  const isStale = [groups, whole, parts].some(({ isPlaceholderData }) => isPlaceholderData) || parts.timing.isPending;

  const title = `${measure.title} by ${nounOf(by)}`;
  const panel = panelOf(measure, page);
  const aside = (
    <span className="row push">
      <small className="not-on-phone">{durationText(step)} steps · drag to zoom</small>
      {panel && <AddToDashboard panel={{ title, ...panel }} />}
    </span>
  );
  return (
    <Panel title={title} aside={aside}>
      <div className="llm-trend">
        <Loaded query={{ data: isStale ? undefined : timeline, error, isPlaceholderData: false }} lines={9}>
          {(timeline) =>
            timeline.series.length === 0 ? (
              <p className="table-empty">None of these calls has this figure.</p>
            ) : (
              <>
                <TimeChart
                  label={`${title} over time`}
                  timeline={timeline}
                  shape={measure.addsUp ? "bars" : "lines"}
                  height={224}
                  onSelect={page.zoom}
                />
                <ul className="row wrap llm-legend">
                  {timeline.series.map(({ name, colour }) => (
                    <li key={colour} className="row">
                      <Swatch colour={colour} /> <span className="ellipsis">{name}</span>
                    </li>
                  ))}
                </ul>
              </>
            )
          }
        </Loaded>
      </div>
    </Panel>
  );
}
