import { type MouseEvent, useMemo, useState } from "react";
import type { Timeline } from "./series";

/** A timeline with only the series that were clicked. With Shift, Ctrl or ⌘, a click adds one to those. */
export function useIsolation(timeline: Timeline) {
  const [chosen, setChosen] = useState<string[]>([]);
  const shown = useMemo(() => {
    const series = timeline.series.filter(({ name }) => chosen.includes(name));
    return series.length > 0 ? { ...timeline, series } : timeline;
  }, [timeline, chosen]);
  /** The props of the button that stands for a series. */
  const buttonFor = (name: string) => ({
    "aria-pressed": shown === timeline || chosen.includes(name),
    onClick({ shiftKey, ctrlKey, metaKey }: MouseEvent) {
      if (!(shiftKey || ctrlKey || metaKey)) setChosen(chosen.length === 1 && chosen[0] === name ? [] : [name]);
      else setChosen(chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name]);
    },
  });
  return [shown, buttonFor] as const;
}
