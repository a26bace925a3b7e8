import { ChevronRight, CircleAlert } from "lucide-react";
import { type CSSProperties, memo } from "react";
import { SpanCalls } from "../llm/trace";
import { Level, levelColour } from "../logs/levels";
import { MessageLine } from "../logs/Message";
import { classes, counted, countText } from "../ui/text";
import { clamped, columns, outline, periodOf, shareOf } from "./scale";
import type { Entry, LineEntry, Period, SpanEntry, Trace } from "./trace";
import { lengthText, offsetText, serviceText } from "./words";

// Past this depth a level is a thin step and has its number, or a deep chain would leave no room for names.
const fullSteps = 10;

export const rowId = ({ index }: Entry) => `entry-${index}`;

interface Props {
  trace: Trace;
  entry: Entry;
  period: Period;
  top: number;
  isSelected: boolean;
  isFolded: boolean;
  /** Undefined while nothing is sought. */
  isMatch?: boolean;
  onSelect: (entry: Entry) => void;
  onFold: (entry: Entry, isFolded: boolean) => void;
  onZoom: (entry: Entry) => void;
}

/** One entry of the waterfall. The tree has the keys for all that a pointer does here. */
export const Row = memo(function Row(props: Props) {
  const { trace, entry, period, top, isSelected, isFolded, isMatch, onSelect, onFold, onZoom } = props;
  const below = entry.last - entry.index;
  const isMissing = entry.type === "span" && entry.bar.oddity === "missing";
  const style = {
    translate: `0 ${top}px`,
    "--indent": `${Math.min(entry.depth, fullSteps) * 14 + Math.min(Math.max(0, entry.depth - fullSteps), 20) * 3}px`,
    "--colour":
      entry.type === "span" && !isMissing ? trace.colourOf({ kind: "service", name: entry.label.service }) : undefined,
  };
  return (
    // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the tree keeps the focus
    <div
      id={rowId(entry)}
      role="treeitem"
      aria-level={entry.depth + 1}
      aria-selected={isSelected}
      aria-expanded={below > 0 ? !isFolded : undefined}
      className={classes("entry", `entry-${entry.type}`, isMissing && "missing", isMatch && "match")}
      style={style as CSSProperties}
      onClick={({ target }) =>
        entry.type === "loose" || (below > 0 && (target as Element).closest(".fold"))
          ? onFold(entry, !isFolded)
          : onSelect(entry)
      }
      onDoubleClick={({ target }) => !(target as Element).closest(".fold") && onZoom(entry)}
    >
      <div className="entry-name">
        <span className="fold">{below > 0 && <ChevronRight />}</span>
        {entry.type === "span" && <SpanName span={entry} />}
        {entry.type === "line" && <LineText line={entry} />}
        {entry.type === "loose" && (
          <span className="ellipsis muted">{counted(below, "log line")} without a span here</span>
        )}
        {isFolded && below > 0 && entry.type === "span" && (
          <span className={classes("badge", entry.holdsError && "bad")}>+{countText(below)}</span>
        )}
      </div>
      {entry.type === "span" && <SpanTrack span={entry} period={period} />}
    </div>
  );
});

function SpanName({ span: { bar, label, parent, depth, isError } }: { span: SpanEntry }) {
  if (bar.oddity === "missing") {
    return (
      <span className="ellipsis">
        Missing span <span className="mono muted">{bar.span_id}</span>
      </span>
    );
  }
  const isNewService = parent?.type !== "span" || parent.label.service !== label.service;
  return (
    <>
      {depth > fullSteps && <small>{countText(depth)}</small>}
      <span className="service-mark" />
      {isError && <CircleAlert className="failure" role="img" aria-hidden={false} aria-label="Error" />}
      <span className="ellipsis" title={`${serviceText(label.service)}: ${label.name}`}>
        {isNewService && <strong>{serviceText(label.service)} </strong>}
        {label.name || "(no name)"}
        {label.peer && <span className="muted"> {label.peer}</span>}
      </span>
      <SpanCalls spanId={bar.span_id} name={label.name} />
      {bar.skew_ns && <span className="badge caution">clock {offsetText(bar.skew_ns)}</span>}
      {bar.oddity === "cycle" && <span className="badge caution">cycle</span>}
      {bar.oddity === "shared" && <span className="badge">same id</span>}
    </>
  );
}

function LineText({ line: { row, start, parent } }: { line: LineEntry }) {
  return (
    <span className="ellipsis mono">
      <span className="muted">{offsetText(start)}</span> <Level level={row.level} />{" "}
      {parent?.type === "loose" && row.service && <strong>{row.service} </strong>}
      <MessageLine text={row.message || JSON.stringify(row.attributes)} />
    </span>
  );
}

function SpanTrack({ span, period }: { span: SpanEntry; period: Period }) {
  const own = periodOf(span.bar);
  const [left, right] = [clamped(shareOf(own.from, period)), clamped(shareOf(own.to, period))];
  const side = own.to < period.from ? "earlier" : own.from > period.to ? "later" : undefined;
  // Its length stands on the side with room, or else on the bar.
  const place = right < 0.82 ? { left: `${right * 100}%` } : { right: `${left > 0.18 ? (1 - left) * 100 : 0}%` };
  const path = (waiting: boolean) => span.path?.filter((segment) => Boolean(segment.waiting) === waiting).map(periodOf);
  const levels = Map.groupBy(span.lines ?? [], ({ row }) => levelColour(row.level));
  return (
    <div className="track">
      {!side && (
        <span
          className={classes("bar", span.isError && "failed")}
          style={{ left: `min(${left * 100}%, 100% - 2px)`, width: `${(right - left) * 100}%` }}
        />
      )}
      <Marks className="on-path" periods={path(false)} view={period} />
      <Marks className="waited" periods={path(true)} view={period} />
      {[...levels].map(([colour, lines]) => (
        <Marks
          key={colour}
          className="logged"
          colour={colour}
          periods={lines.map(({ start }) => ({ from: start, to: start }))}
          view={period}
        />
      ))}
      {span.bar.oddity !== "missing" && (
        <span className={classes("length", right >= 0.82 && left <= 0.18 && "over")} style={place}>
          {side === "earlier" && "‹ "}
          {lengthText(span.bar.duration_ns)}
          {side === "later" && " ›"}
        </span>
      )}
    </div>
  );
}

function Marks(props: { className: string; periods?: Period[]; view: Period; colour?: string }) {
  if (!props.periods?.length) return null;
  const { path, density } = outline(props.periods, props.view, props.colour ? 4 : 1);
  return (
    <svg className={props.className} viewBox={`0 0 ${columns} 1`} preserveAspectRatio="none" aria-hidden>
      <path d={path} fill={props.colour} fillOpacity={props.colour ? 1 : Math.max(0.25, density)} />
    </svg>
  );
}
