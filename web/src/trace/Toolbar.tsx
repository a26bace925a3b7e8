import {
  ChevronDown,
  ChevronsDownUp,
  ChevronsUpDown,
  ChevronUp,
  CircleAlert,
  Route,
  ScrollText,
  ZoomOut,
} from "lucide-react";
import { useMemo, useRef } from "react";
import { Button, IconButton } from "../ui/Button";
import { useKeys } from "../ui/hooks";
import { countText, sentence } from "../ui/text";
import type { Found } from "./useFind";
import type { TraceView } from "./useTraceView";

interface Props {
  view: TraceView;
  found: Found;
  typed: string;
  onType: (text: string) => void;
}

/** The ways through a trace, and their keys. */
export function Toolbar({ view, found, typed, onType }: Props) {
  const { trace, state, update, offered, selected, step } = view;
  const input = useRef<HTMLInputElement>(null);
  const errors = useMemo(() => offered.filter(({ isError }) => isError), [offered]);
  const togglePath = () => update({ only: state.only === "path" ? undefined : "path" });
  const toggleLines = () => update({ logs: state.logs === "hidden" ? undefined : "hidden" });
  const [hasSpans, hasLines] = [trace.spans.length > 0, trace.entries.length > trace.spans.length];
  useKeys({
    j: view.next,
    k: view.previous,
    Escape: selected && (() => view.select(undefined)),
    "/": () => input.current?.select(),
    n: () => step(found.entries, 1),
    N: () => step(found.entries, -1),
    e: () => step(errors, 1),
    E: () => step(errors, -1),
    c: hasSpans ? togglePath : undefined,
    l: hasSpans && hasLines ? toggleLines : undefined,
    f: selected && (() => view.zoomToEntry(selected)),
    z: state.zoom ? () => view.zoomTo(undefined) : undefined,
    "[": view.foldAll,
    "]": view.unfoldAll,
  });

  const isNoneFound = found.entries.length === 0;
  return (
    <div className="trace-tools">
      <search className="row">
        <input
          ref={input}
          type="search"
          aria-label="Find in this trace"
          placeholder="Find text, or field:value"
          value={typed}
          onChange={({ target }) => onType(target.value)}
          onKeyDown={(event) => {
            if (event.key === "Enter") step(found.entries, event.shiftKey ? -1 : 1);
            if (event.key !== "Escape") return;
            event.preventDefault();
            event.currentTarget.blur();
          }}
        />
        {found.matches && (
          <>
            <output className="muted ellipsis">{foundText(found, view)}</output>
            <IconButton
              icon={ChevronUp}
              label="Previous match (N)"
              disabled={isNoneFound}
              onClick={() => step(found.entries, -1)}
            />
            <IconButton
              icon={ChevronDown}
              label="Next match (n)"
              disabled={isNoneFound}
              onClick={() => step(found.entries, 1)}
            />
          </>
        )}
      </search>
      <div className="row push">
        {state.zoom && <Tool icon={ZoomOut} text="Whole trace" shortcut="z" onClick={() => view.zoomTo(undefined)} />}
        {errors.length > 0 && (
          <Tool icon={CircleAlert} text="Next error" shortcut="e" onClick={() => step(errors, 1)} />
        )}
        {hasSpans && (
          <Tool icon={Route} text="Critical path only" shortcut="c" isOn={state.only === "path"} onClick={togglePath} />
        )}
        {hasSpans && hasLines && (
          <Tool icon={ScrollText} text="Logs" shortcut="l" isOn={state.logs !== "hidden"} onClick={toggleLines} />
        )}
        <IconButton icon={ChevronsDownUp} label="Collapse all ([)" onClick={view.foldAll} />
        <IconButton icon={ChevronsUpDown} label="Expand all (])" onClick={view.unfoldAll} />
      </div>
    </div>
  );
}

function foundText({ entries, isPartial, error }: Found, { selected }: TraceView): string {
  if (error) return sentence(error.message);
  const [total, at] = [countText(entries.length) + (isPartial ? "+" : ""), selected ? entries.indexOf(selected) : -1];
  return at < 0 ? `${total} found` : `${countText(at + 1)} of ${total}`;
}

function Tool(props: { icon: typeof Route; text: string; shortcut: string; isOn?: boolean; onClick: () => void }) {
  return (
    <Button
      icon={props.icon}
      look="quiet"
      title={`${props.text} (${props.shortcut})`}
      aria-pressed={props.isOn}
      onClick={props.onClick}
    >
      <span className="tool-label">{props.text}</span>
    </Button>
  );
}
