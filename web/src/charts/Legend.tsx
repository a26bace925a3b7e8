import type { ComponentProps } from "react";
import { Swatch, TimeChart } from "./TimeChart";
import { useIsolation } from "./useIsolation";

/** A chart above its series' names. A click on one shows it alone; with Shift, Ctrl or ⌘ it joins those shown. */
export function ChartWithLegend({ timeline, ...chart }: ComponentProps<typeof TimeChart>) {
  const [shown, buttonFor] = useIsolation(timeline);
  return (
    <>
      <TimeChart {...chart} timeline={shown} />
      <ul className="chart-legend" aria-label={`Series of ${chart.label}`}>
        {timeline.series.map(({ name, colour }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two series may share a name
          <li key={index}>
            <button type="button" className="row" title={name} {...buttonFor(name)}>
              <Swatch colour={colour} />
              <span className="ellipsis">{name}</span>
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}
