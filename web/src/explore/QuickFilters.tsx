import { Minus, Plus } from "lucide-react";
import { type PointerEvent, useEffect, useRef, useState } from "react";
import { exclude, only } from "../search/edit";
import { IconButton } from "../ui/Button";
import { useExplorer } from "./explorer";

const width = 42;
const clearance = 4;
const restMs = 200;

/**
 * Says in which cell of a row the buttons go, and how far along the row. They come once the mouse rests, and never
 * under it, so that a click that was aimed at the row cannot change the search.
 */
export function useQuickFilters() {
  const [place, setPlace] = useState<{ field: string; left: number }>();
  const timer = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);

  function hide() {
    clearTimeout(timer.current);
    setPlace(undefined);
  }
  function follow(event: PointerEvent<HTMLElement>, field: string, isFigure?: boolean) {
    const { pointerType, clientX, currentTarget: cell } = event;
    if (pointerType !== "mouse" || field === place?.field) return;
    hide();
    timer.current = window.setTimeout(() => {
      const [start, end] = [cell.offsetLeft, cell.offsetLeft + cell.offsetWidth];
      const mouse = start + clientX - cell.getBoundingClientRect().left;
      // At the end of the cell that its text leaves free.
      const usual = isFigure ? start : end - width;
      const isInTheWay = mouse > usual - clearance && mouse < usual + width + clearance;
      const goesAfter = mouse < usual + width / 2 && cell.nextElementSibling;
      const aside = goesAfter ? mouse + clearance : mouse - clearance - width;
      setPlace({ field, left: isInTheWay ? aside : usual });
    }, restMs);
  }
  return { place, follow, hide };
}

export function QuickFilters({ field, value, left }: { field: string; value: string; left: number }) {
  const { q, search } = useExplorer();
  const filters = [
    { icon: Plus, label: "Show only this value", edit: only },
    { icon: Minus, label: "Exclude this value", edit: exclude },
  ];
  return (
    <span className="quick-filters" style={{ left, width }}>
      {filters.map(({ edit, ...button }) => (
        <IconButton
          key={button.label}
          {...button}
          onClick={(event) => {
            event.stopPropagation();
            search(edit(q, field, value));
          }}
        />
      ))}
    </span>
  );
}
