import { useMemo } from "react";
import { total } from "../charts/series";
import { Swatch, TimeChart } from "../charts/TimeChart";
import { AddToDashboard } from "../dashboards/AddToDashboard";
import { toggle } from "../search/edit";
import { durationText, type Range, rangeText } from "../time/range";
import { usePhone } from "../ui/hooks";
import { Loaded } from "../ui/States";
import { capitalised, counted, pluralOf, shortText } from "../ui/text";
import { useExplorer } from "./explorer";
import { focusRange } from "./focus";
import { useTimeline } from "./useTimeline";

interface Props {
  field: string;
  /** The field's usual values, from the foot of a bar up. */
  order: string[];
  colourOf: (value: string, index: number) => string;
  ready: boolean;
}

/** How many events there are over time, by the values of one field. */
export function Histogram({ field, order, colourOf, ready }: Props) {
  const { signal, state, q, wholeSearch, search, update, zoom } = useExplorer();
  const counts = useTimeline(
    { by: field, limit: 30 },
    (group, index) => ({
      name: String(group[field]),
      colour: colourOf(String(group[field]), index),
    }),
    ready,
  );
  const timeline = useMemo(() => {
    const rank = (name: string) => (order.includes(name) ? order.indexOf(name) : order.length);
    return (
      counts.data && { ...counts.data, series: counts.data.series.toSorted((a, b) => rank(a.name) - rank(b.name)) }
    );
  }, [counts.data, order]);

  const isComparing = state.view === "differences";
  const select = (range: Range, withShift: boolean) => {
    const { from, to } = rangeText(range);
    if (isComparing || withShift) update({ view: "differences", focus_from: from, focus_to: to, live: undefined });
    else zoom(range);
  };
  const height = usePhone() ? 84 : 112;

  return (
    <section className="histogram" aria-label="Histogram">
      <Loaded query={{ ...counts, data: timeline }} lines={4}>
        {(timeline) => (
          <>
            <div className="histogram-legend">
              <h2>
                {timeline.truncated && "More than "}
                {counted(total(timeline.series.flatMap(({ values }) => values)), signal.noun)}
              </h2>
              {timeline.series.map(({ name, colour, values }) => (
                <button key={name} type="button" className="row" onClick={() => search(toggle(q, field, name))}>
                  <Swatch colour={colour} />
                  {name || `no ${field}`} <span className="muted">{shortText(total(values))}</span>
                </button>
              ))}
              {timeline.series.length > 0 && (
                <small className="push histogram-hint">
                  {durationText(timeline.step)} bars ·{" "}
                  {isComparing ? "drag to select" : "drag to zoom, with Shift to compare"}
                </small>
              )}
              {timeline.series.length > 0 && (
                <AddToDashboard
                  panel={{
                    title: `${capitalised(pluralOf(signal.name))} by ${field}`,
                    queries: [{ signal: signal.name, q: wholeSearch, by: [field] }],
                  }}
                />
              )}
            </div>
            {timeline.series.length > 0 && (
              <TimeChart
                label={`Count by ${field} over time`}
                timeline={timeline}
                shape="bars"
                height={height}
                marked={isComparing ? focusRange(state) : undefined}
                onSelect={select}
              />
            )}
          </>
        )}
      </Loaded>
    </section>
  );
}
