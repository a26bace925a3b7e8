import { GripVertical } from "lucide-react";
import { type CSSProperties, type KeyboardEvent, type PointerEvent, useId, useRef, useState } from "react";
import { classes } from "../ui/text";
import { columns, grown, identityOf, moved, replaced } from "./layout";
import type { Panel } from "./model";
import { type PanelActions, PanelCard, titleOf } from "./PanelCard";
import type { Scope } from "./scope";

// As dashboards.css has them.
const rowPitch = 48;
const gap = 8;
// A panel that is dragged this near the top or the bottom scrolls the page.
const scrollZone = 40;

interface Props {
  panels: Panel[];
  scope: Scope;
  actionsFor: (index: number) => PanelActions;
  /** Without it, the panels cannot be moved or resized. */
  onChange?: (panels: Panel[]) => void;
}

interface Drop {
  index: number;
  side: "before" | "after";
}

export function Grid({ panels, scope, actionsFor, onChange }: Props) {
  const grid = useRef<HTMLDivElement>(null);
  const helpId = useId();
  const [drop, setDrop] = useState<Drop>();
  const [resizing, setResizing] = useState<{ index: number; panel: Panel }>();
  const [announced, announce] = useState("");
  const cells = () => [...(grid.current?.children ?? [])];

  const move = (from: number, to: number) => {
    if (to === from || to < 0 || to >= panels.length) return;
    onChange?.(moved(panels, from, to));
    announce(`Place ${to + 1} of ${panels.length}`);
  };
  const resize = (index: number, panel: Panel) => {
    if (panel.width === panels[index]?.width && panel.height === panels[index]?.height) return;
    onChange?.(replaced(panels, index, panel));
    announce(`${panel.width} columns by ${panel.height} rows`);
  };

  const startMove = (start: PointerEvent<HTMLElement>, index: number) => {
    const cell = cells()[index];
    const card = cell?.firstElementChild;
    if (!cell || !(card instanceof HTMLElement)) return;
    const origin = cell.getBoundingClientRect();
    let target: Drop | undefined;
    follow(start, {
      move({ clientX, clientY }) {
        scrollTowards(cell, clientY);
        // The card is moved by hand, since rendering every panel at each step of the pointer would lag.
        const { left, top } = cell.getBoundingClientRect();
        const [x, y] = [clientX - start.clientX + origin.left - left, clientY - start.clientY + origin.top - top];
        card.style.translate = `${x}px ${y}px`;
        cell.setAttribute("data-dragged", "");
        const next = dropAt(cells(), clientX, clientY);
        if (next.index !== target?.index || next.side !== target.side) setDrop(next);
        target = next;
      },
      end(isDropped) {
        card.style.translate = "";
        cell.removeAttribute("data-dragged");
        setDrop(undefined);
        if (!isDropped || !target) return;
        const place = target.index + (target.side === "after" ? 1 : 0);
        move(index, place > index ? place - 1 : place);
      },
    });
  };

  const startResize = (start: PointerEvent<HTMLElement>, index: number, original: Panel) => {
    const columnPitch = ((grid.current?.clientWidth ?? 0) + gap) / columns;
    let panel = original;
    follow(start, {
      move({ clientX, clientY }) {
        const [wider, taller] = [(clientX - start.clientX) / columnPitch, (clientY - start.clientY) / rowPitch];
        const next = grown(original, Math.round(wider), Math.round(taller));
        if (next.width !== panel.width || next.height !== panel.height) setResizing({ index, panel: next });
        panel = next;
      },
      end(isDropped) {
        setResizing(undefined);
        if (isDropped) resize(index, panel);
      },
    });
  };

  const onKeyDown = (event: KeyboardEvent, index: number, panel: Panel) => {
    const [across, down] = arrows[event.key] ?? [];
    if (across === undefined || down === undefined) return;
    event.preventDefault();
    if (event.shiftKey) resize(index, grown(panel, across, down));
    else move(index, index + across + down);
    const handle = event.currentTarget;
    requestAnimationFrame(() => handle.scrollIntoView({ block: "nearest" }));
  };

  return (
    <>
      <div ref={grid} className="dashboard-grid">
        {panels.map((panel, index) => {
          const { width, height } = resizing?.index === index ? resizing.panel : panel;
          const handle = onChange && (
            <button
              type="button"
              className="panel-handle"
              aria-label={`Move or resize ${titleOf(panel, scope) || "this panel"}`}
              aria-describedby={helpId}
              onPointerDown={(event) => startMove(event, index)}
              onKeyDown={(event) => onKeyDown(event, index, panel)}
            >
              <GripVertical />
            </button>
          );
          const order = onChange && {
            earlier: index > 0 ? () => move(index, index - 1) : undefined,
            later: index < panels.length - 1 ? () => move(index, index + 1) : undefined,
          };
          return (
            <div
              key={identityOf(panel)}
              className={classes("dashboard-cell", `for-${panel.type}`, drop?.index === index && `drop-${drop.side}`)}
              style={{ "--across": width, "--down": height } as CSSProperties}
            >
              <PanelCard {...{ panel, scope, handle }} actions={{ ...actionsFor(index), ...order }} />
              {onChange && <div className="panel-corner" onPointerDown={(event) => startResize(event, index, panel)} />}
            </div>
          );
        })}
      </div>
      <p id={helpId} hidden>
        The arrow keys move it, and with Shift resize it.
      </p>
      <p className="unseen" aria-live="polite">
        {announced}
      </p>
    </>
  );
}

const arrows: Partial<Record<string, [across: number, down: number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** Follows a pointer until it is let go. Escape calls the drag off. */
function follow(
  start: PointerEvent<HTMLElement>,
  on: { move: (at: MouseEvent) => void; end: (isDropped: boolean) => void },
) {
  if (start.button !== 0) return;
  const [element, dragging] = [start.currentTarget, new AbortController()];
  const options = { signal: dragging.signal };
  const end = (isDropped: boolean) => {
    dragging.abort();
    on.end(isDropped);
  };
  element.setPointerCapture(start.pointerId);
  element.addEventListener("pointermove", on.move, options);
  element.addEventListener("pointerup", () => end(true), options);
  element.addEventListener("pointercancel", () => end(false), options);
  document.addEventListener("keydown", ({ key }) => key === "Escape" && end(false), options);
}

/** The side of the cell that is nearest to a point. */
function dropAt(cells: Element[], x: number, y: number): Drop {
  const places = cells.map((cell, index) => {
    const { left, right, top, bottom } = cell.getBoundingClientRect();
    const distance = Math.hypot(Math.max(left - x, 0, x - right), 4 * Math.max(top - y, 0, y - bottom));
    return { index, distance, side: y > bottom + gap || x > (left + right) / 2 ? "after" : "before" } as const;
  });
  return places.reduce((nearest, place) => (place.distance < nearest.distance ? place : nearest));
}

function scrollTowards(cell: Element, y: number) {
  const scroller = cell.closest(".scroll");
  const { top = 0, bottom = 0 } = scroller?.getBoundingClientRect() ?? {};
  scroller?.scrollBy(0, Math.min(0, y - top - scrollZone) + Math.max(0, y - bottom + scrollZone));
}
