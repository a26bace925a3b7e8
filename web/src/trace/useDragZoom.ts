import { type PointerEvent, useRef, useState } from "react";
import { clamped } from "./scale";
import type { Period } from "./trace";

// Less than this is a click.
const leastDrag = 5;

/** Zooms to what is dragged across, on the axis or below it. A finger below it scrolls instead. */
export function useDragZoom(period: Period, zoomTo: (period: Period) => void) {
  const axis = useRef<HTMLDivElement>(null);
  const began = useRef<number>(undefined);
  const [band, setBand] = useState<{ left: number; width: number }>();

  /** Where the drag is, as shares of the axis. */
  const extent = ({ clientX }: PointerEvent) => {
    const box = axis.current?.getBoundingClientRect();
    if (!box || began.current === undefined || Math.abs(clientX - began.current) < leastDrag) return undefined;
    const share = (x: number) => clamped((x - box.left) / box.width);
    return { box, from: share(Math.min(began.current, clientX)), to: share(Math.max(began.current, clientX)) };
  };
  const end = () => {
    began.current = undefined;
    setBand(undefined);
  };
  const handlers = {
    onPointerDown({ button, clientX, target }: PointerEvent) {
      began.current = button === 0 && (target as Element).closest(".track") ? clientX : undefined;
    },
    onPointerMove(event: PointerEvent) {
      const dragged = event.buttons === 1 ? extent(event) : undefined;
      if (!dragged) return setBand(undefined);
      const { box, from, to } = dragged;
      event.currentTarget.setPointerCapture(event.pointerId); // so that no row takes it for a click
      setBand({
        left: box.left - event.currentTarget.getBoundingClientRect().left + from * box.width,
        width: (to - from) * box.width,
      });
    },
    onPointerUp(event: PointerEvent) {
      const dragged = extent(event);
      const timeAt = (share: number) => period.from + share * (period.to - period.from);
      if (dragged && dragged.from < dragged.to) zoomTo({ from: timeAt(dragged.from), to: timeAt(dragged.to) });
      end();
    },
    onPointerCancel: end,
  };
  return { axis, band, handlers };
}
