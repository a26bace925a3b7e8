import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { readEvents } from "../api/queries";
import { focusRange } from "../explore/focus";
import { rangeText, second } from "../time/range";
import { usePhone } from "../ui/hooks";
import { Panel } from "../ui/Panel";
import { Loaded } from "../ui/States";
import { HeatMap } from "./HeatMap";
import { type Area, condensed } from "./heat";
import { noFocus, type Page, type PageState, stepText } from "./page";

const mostBands = 24;

/** The area of the heat map that the address selects, if any. */
export function areaIn(state: PageState): Area | undefined {
  const [range, least, under] = [focusRange(state), Number(state.least), Number(state.under)];
  return range && least < under ? { ...range, least, under } : undefined;
}

export function Latencies({ page, search }: { page: Page; search: string }) {
  const step = stepText(page.range, usePhone() ? 30 : 72);
  const latencies = useQuery(readEvents("/projects/{project}/services/latencies", { ...page.select(search), step }));
  const { data } = latencies;
  const heat = useMemo(() => {
    if (!data) return undefined;
    const [times, counts] = [data.rows.map(({ time }) => Date.parse(time)), data.rows.map(({ counts }) => counts)];
    return condensed({ times, counts, step: (data.step_seconds ?? 60) * second, bounds: data.bounds_ms }, mostBands);
  }, [data]);

  const select = (area: Area) => {
    if (!data) return;
    // The cells at either end reach past the range, and count only what is within it.
    const { from, to } = rangeText({
      from: Math.max(area.from, Date.parse(data.from)),
      to: Math.min(area.to, Date.parse(data.to)),
    });
    page.update({ ...noFocus, focus_from: from, focus_to: to, least: `${area.least}`, under: `${area.under}` }, true);
  };
  return (
    <Panel title="Latency heat map">
      <Loaded query={{ ...latencies, data: heat }} lines={8}>
        {(heat) =>
          heat.bounds.length === 0 ? (
            <p className="table-empty">No requests.</p>
          ) : (
            <HeatMap heat={heat} marked={areaIn(page.state)} onSelect={select} />
          )
        }
      </Loaded>
    </Panel>
  );
}
