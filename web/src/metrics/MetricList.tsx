import { Link } from "@tanstack/react-router";
import { useVirtualizer } from "@tanstack/react-virtual";
import { useMemo, useRef } from "react";
import { useFilterInAddress } from "../shell/useFilterInAddress";
import { useLinkKeys } from "../ui/hooks";
import { Loaded } from "../ui/States";
import { counted, countText } from "../ui/text";
import { type Metric, matching } from "./metric";
import type { Page } from "./page";
import { maxNames } from "./promql";
import { queryOf } from "./recipes";

const rowHeight = 44;

/** Where a metric's usual question is asked, in the place of the page's last query. */
export const linkTo = (page: Page, metric: Metric) =>
  ({ to: ".", search: page.withQuery(page.inputs.length - 1, queryOf({ metric }, page.step)) }) as const;

/** Every metric of the range, to filter and choose from. */
export function MetricList({ page, onChosen }: { page: Page; onChosen?: () => void }) {
  const { catalogue } = page;
  const [filter, setFilter] = useFilterInAddress();
  const metrics = useMemo(() => (catalogue.data ? matching(catalogue.data, filter) : []), [catalogue.data, filter]);
  useLinkKeys(".metric-list a");

  return (
    <section className="metric-list" aria-label="Metrics">
      <input
        type="search"
        aria-label="Find a metric"
        placeholder="Find a metric…"
        value={filter}
        onChange={({ target }) => setFilter(target.value)}
      />
      <Loaded query={{ ...catalogue, isPlaceholderData: false }} lines={12}>
        {({ size }) => (
          <>
            <small>
              {counted(metrics.length, "metric")}
              {size >= maxNames && `, of the first ${countText(maxNames)} in this range`}
            </small>
            <Rows {...{ page, metrics, onChosen }} />
          </>
        )}
      </Loaded>
    </section>
  );
}

function Rows({ page, metrics, onChosen }: { page: Page; metrics: Metric[]; onChosen?: () => void }) {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: metrics.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 8,
  });
  return (
    <div ref={scroller} className="scroll">
      <ul style={{ height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ index, start }) => {
          const metric = metrics[index] as Metric;
          const isShown = page.recipes.some((recipe) => recipe?.metric.name === metric.name);
          return (
            <li key={metric.name} style={{ top: start, height: rowHeight }} className={isShown ? "shown" : undefined}>
              <Link {...linkTo(page, metric)} title={`${metric.name}\n${metric.help}`} onClick={onChosen}>
                <span className="mono ellipsis">{metric.name}</span>
                <small className="ellipsis">{[metric.type, metric.help].filter(Boolean).join(" · ")}</small>
              </Link>
            </li>
          );
        })}
      </ul>
    </div>
  );
}
