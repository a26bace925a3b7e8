import { type ComponentProps, useMemo, useState } from "react";
import { Swatch, TimeChart } from "./TimeChart";

/** A chart above its series' names. A click on one shows it alone; with Shift, Ctrl or ⌘ it joins those shown. */
export function ChartWithLegend({ timeline, ...chart }: ComponentProps<typeof TimeChart>) {
  const [chosen, setChosen] = useState<string[]>([]);
  const shown = useMemo(() => {
    const series = timeline.series.filter(({ name }) => chosen.includes(name));
    return series.length > 0 ? { ...timeline, series } : timeline;
  }, [timeline, chosen]);
  const choose = (name: string, adds: boolean) => {
    if (adds) setChosen(chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name]);
    else setChosen(chosen.length === 1 && chosen[0] === name ? [] : [name]);
  };
  return (
    <>
      <TimeChart {...chart} timeline={shown} />
      <ul className="chart-legend" aria-label={`Series of ${chart.label}`}>
        {timeline.series.map(({ name, colour }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two series may share a name
          <li key={index}>
            <button
              type="button"
              className="row"
              title={name}
              aria-pressed={shown === timeline || chosen.includes(name)}
              onClick={({ shiftKey, ctrlKey, metaKey }) => choose(name, shiftKey || ctrlKey || metaKey)}
            >
              <Swatch colour={colour} />
              <span className="ellipsis">{name}</span>
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}
