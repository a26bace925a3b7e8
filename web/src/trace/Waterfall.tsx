import { useVirtualizer } from "@tanstack/react-virtual";
import { type CSSProperties, type KeyboardEvent, useEffect, useEffectEvent, useRef } from "react";
import { usePhone } from "../ui/hooks";
import { Axis } from "./Axis";
import { Row, rowId } from "./Row";
import type { Entry } from "./trace";
import { useDragZoom } from "./useDragZoom";
import type { TraceView } from "./useTraceView";

/** The tree beside its bars. Only the rows in sight are rendered. */
export function Waterfall({ view, matches }: { view: TraceView; matches?: Set<Entry> }) {
  const { trace, shown, selected, folded, period } = view;
  const scroller = useRef<HTMLDivElement>(null);
  const height = usePhone() ? 40 : 24;
  const virtual = useVirtualizer({
    count: shown.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => height,
    overscan: 8,
    useFlushSync: false,
  });
  useEffect(() => {
    if (virtual.measurementsCache[0]?.size !== height) virtual.measure();
  }, [virtual, height]);

  const bringIntoSight = useEffectEvent((key?: string) => {
    const index = shown.findIndex((entry) => entry.key === key);
    const { startIndex = 0, endIndex = 0 } = virtual.range ?? {};
    const isNear = index >= startIndex - 1 && index <= endIndex + 1;
    if (index >= 0) virtual.scrollToIndex(index, { align: isNear ? "auto" : "center" });
  });
  const { sought, state } = view;
  // biome-ignore lint/correctness/useExhaustiveDependencies: a filter moves the open row
  useEffect(() => bringIntoSight(sought.key), [sought, state.only, state.logs]);

  const drag = useDragZoom(period, view.zoomTo);
  const inSight = virtual.getVirtualItems();
  const isSelectedInSight = inSight.some(({ index }) => shown[index] === selected);
  const onKeyDown = (event: KeyboardEvent) => {
    const action = arrowActions(view)[event.key];
    if (!action || event.altKey || event.metaKey) return;
    event.preventDefault();
    action();
  };
  return (
    <div className="waterfall" style={{ "--row": `${height}px` } as CSSProperties} {...drag.handlers}>
      <Axis view={view} ref={drag.axis} />
      <div
        ref={scroller}
        className="scroll"
        role="tree"
        aria-label="Spans"
        aria-activedescendant={selected && isSelectedInSight ? rowId(selected) : undefined}
        tabIndex={0}
        onKeyDown={onKeyDown}
      >
        <div className="waterfall-rows" style={{ height: virtual.getTotalSize() }}>
          {inSight.map(({ index, start }) => {
            const entry = shown[index];
            return (
              entry && (
                <Row
                  key={entry.index}
                  {...{ trace, entry, period }}
                  top={start}
                  isSelected={entry === selected}
                  isFolded={folded.has(entry.key)}
                  isMatch={matches?.has(entry)}
                  onSelect={view.select}
                  onFold={view.fold}
                  onZoom={view.zoomToEntry}
                />
              )
            );
          })}
        </div>
      </div>
      {drag.band && <div className="waterfall-band" style={drag.band} />}
    </div>
  );
}

function arrowActions({
  selected,
  folded,
  fold,
  select,
  next,
  previous,
}: TraceView): Partial<Record<string, () => void>> {
  const isOpen = selected && selected.last > selected.index && !folded.has(selected.key);
  return {
    ArrowDown: next,
    ArrowUp: previous,
    ArrowRight: selected && (() => fold(selected, false)),
    ArrowLeft: selected && (() => (isOpen ? fold(selected, true) : selected.parent && select(selected.parent))),
  };
}
