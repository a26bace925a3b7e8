import { Unlink } from "lucide-react";
import { type ReactNode, useState } from "react";
import { valueText } from "../api/json";
import { useProject } from "../api/session";
import { longText } from "../logs/Message";
import type { SpanRow } from "../spans/signal";
import { TraceLink } from "../spans/TraceLink";
import { FactList } from "../ui/FactList";
import { Empty, Note } from "../ui/States";
import { counted, countText, percentText } from "../ui/text";
import { nanosBetween, type SpanEntry, type Trace, timeOnPath } from "./trace";
import { lengthText, offsetText, serviceText } from "./words";

// SDKs keep 128 events and links by default, and a few send thousands.
const shownAtFirst = 20;

/** A span's place in its trace. */
export function Facts({ span, trace }: { span: SpanEntry; trace: Trace }) {
  const { start_ns, duration_ns, skew_ns, oddity } = span.bar;
  const withShare = (ns: number) => `${lengthText(ns)} · ${percentText(ns / Math.max(1, trace.duration_ns))}`;
  const [worked, waited] = [
    timeOnPath(span, ({ waiting }) => !waiting),
    timeOnPath(span, ({ waiting }) => Boolean(waiting)),
  ];
  const facts = {
    Service: serviceText(span.label.service),
    Began: offsetText(start_ns),
    Took: withShare(duration_ns),
    "Own time on the critical path": worked > 0 ? withShare(worked) : "None",
    "Waited to begin": waited > 0 && withShare(waited),
  };
  return (
    <>
      <FactList facts={facts} />
      {skew_ns && (
        <Note>
          Its clock is at least {lengthText(Math.abs(skew_ns))} {skew_ns < 0 ? "behind" : "ahead of"} its parent's. It
          is drawn where its own clock puts it.
        </Note>
      )}
      {oddity === "cycle" && <Note>It is its own ancestor, so it is shown without its parent.</Note>}
      {oddity === "shared" && <Note>It has the id of the span that called it, as Zipkin's servers do.</Note>}
    </>
  );
}

export function MissingSpan({ span, trace }: { span: SpanEntry; trace: Trace }) {
  const { services } = useProject();
  const children = trace.spans.filter(({ parent }) => parent === span).length;
  return (
    <Empty icon={Unlink} title="This span is not here">
      <p>
        {children === 1 ? "One span names" : `${countText(children)} spans name`} it as{" "}
        {children === 1 ? "its" : "their"} parent.
      </p>
      <p>
        {services && "It may belong to a service that you do not see. "}
        {trace.truncated && "It may be in the part of this trace that is not shown. "}
        It may still be running, have been dropped on the way, or come from something that passes on trace ids and sends
        no spans here, such as a browser or a load balancer.
      </p>
    </Empty>
  );
}

export function Events({ span, origin }: { span: SpanRow; origin: string }) {
  return (
    <Items key={span.span_id} title="Events" noun="event" items={span.events}>
      {({ name, time }) => (
        <>
          <span className="muted">{offsetText(nanosBetween(origin, time))}</span>{" "}
          <strong className={name === "exception" ? "failure" : undefined}>{name}</strong>
        </>
      )}
    </Items>
  );
}

export function Links({ span }: { span: SpanRow }) {
  return (
    <Items key={span.span_id} title="Links" noun="link" items={span.links}>
      {(link) => (
        <TraceLink row={link}>
          {link.trace_id === span.trace_id ? `Span ${link.span_id} of this trace` : `Trace ${link.trace_id}`}
        </TraceLink>
      )}
    </Items>
  );
}

interface ItemsProps<Item> {
  title: string;
  noun: string;
  items: Item[];
  children: (item: Item) => ReactNode;
}

/** Events or links, each with its attributes. No search names those, so they are plain text. */
function Items<Item extends { attributes: Record<string, unknown> }>({
  title,
  noun,
  items,
  children,
}: ItemsProps<Item>) {
  const [most, setMost] = useState(shownAtFirst);
  if (items.length === 0) return null;
  return (
    <section aria-label={title}>
      <h3 className="detail-title">{title}</h3>
      <ul className="span-items">
        {[...items.slice(0, most).entries()].map(([position, item]) => (
          <li key={position}>
            <p className="mono">{children(item)}</p>
            <dl className="field-list">
              {Object.entries(item.attributes).map(([name, value]) => (
                <div key={name} className={longText(value) ? "block" : undefined}>
                  <dt>{name}</dt>
                  <dd>{longText(value) || <div className="field-value">{valueText(value)}</div>}</dd>
                </div>
              ))}
            </dl>
          </li>
        ))}
      </ul>
      {items.length > most && (
        <button type="button" className="link" onClick={() => setMost(items.length)}>
          Show all {counted(items.length, noun)}
        </button>
      )}
    </section>
  );
}
