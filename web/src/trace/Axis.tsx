import { type MouseEvent, memo, type Ref, useMemo } from "react";
import { usePhone } from "../ui/hooks";
import { columns, dominantParts, shareOf, ticksOf } from "./scale";
import type { Period, Trace } from "./trace";
import type { TraceView } from "./useTraceView";

/** The times above the bars, and the critical path in the colours of the account. */
export function Axis({ view, ref }: { view: TraceView; ref: Ref<HTMLDivElement> }) {
  const { trace, period, selected, goTo } = view;
  const ticks = ticksOf(period, usePhone() || selected ? 5 : 8);
  const openSpanAt = ({ clientX, currentTarget }: MouseEvent) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const time = period.from + ((clientX - left) / width) * (period.to - period.from);
    const segment = trace.critical_path.findLast(({ start_ns }) => start_ns <= time);
    if (segment) goTo(trace.spans[segment.row]);
  };
  return (
    <div className="waterfall-axis" aria-hidden>
      <span className="muted not-on-phone">{trace.critical_path.length > 0 && "Critical path"}</span>
      {/* biome-ignore lint/a11y/noStaticElementInteractions lint/a11y/useKeyWithClickEvents: c and j lead along the path */}
      <div ref={ref} className="track" title="Drag to zoom" onClick={openSpanAt}>
        {ticks.map(({ time, text }) => (
          <span key={time} className="tick" style={{ left: `${shareOf(time, period) * 100}%` }}>
            {text}
          </span>
        ))}
        <PathStrip trace={trace} period={period} />
      </div>
    </div>
  );
}

const PathStrip = memo(function PathStrip({ trace, period }: { trace: Trace; period: Period }) {
  const runs = useMemo(() => dominantParts(trace.critical_path, period), [trace, period]);
  return (
    <svg className="path-strip" viewBox={`0 0 ${columns} 1`} preserveAspectRatio="none" aria-hidden>
      {runs.map(({ from, to, part }) => {
        const owner = trace.account[part];
        return <rect key={from} x={from} width={to - from} height={1} fill={owner && trace.colourOf(owner)} />;
      })}
    </svg>
  );
});
