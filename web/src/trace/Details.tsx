import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { Search, TextSearch } from "lucide-react";
import { lazy, type ReactNode, Suspense } from "react";
import { valueText } from "../api/json";
import { readEvents } from "../api/queries";
import { useProject } from "../api/session";
import { EventFields, EventJson } from "../explore/EventFields";
import type { EventRow, Signal } from "../explore/explorer";
import { FieldUseContext } from "../explore/FieldList";
import { isSearchable } from "../explore/fields";
import { SidePanel } from "../explore/SidePanel";
import type { CallRow } from "../llm/signal";
import { useCallsOfSpan } from "../llm/trace";
import { Level } from "../logs/levels";
import { longText, MessageBlock } from "../logs/Message";
import { logs } from "../logs/signal";
import { term } from "../search/edit";
import { explorerPaths } from "../shell/carried";
import { spans } from "../spans/signal";
import { exactTimeText, zonePreference } from "../time/format";
import { hour, rangeText } from "../time/range";
import { useSettled } from "../ui/hooks";
import { MenuItem } from "../ui/Menu";
import { Tabs } from "../ui/Segments";
import { Loaded, Skeleton } from "../ui/States";
import { capitalised, keyOf, pluralOf } from "../ui/text";
import { Events, Facts, Links, MissingSpan } from "./SpanParts";
import type { LineEntry, SpanEntry } from "./trace";
import type { TraceView } from "./useTraceView";

const SpanCallDetails = lazy(async () => ({ default: (await import("../llm/call/SpanCallDetails")).SpanCallDetails }));

interface Props {
  traceId: string;
  view: TraceView;
  onFind: (search: string) => void;
}

/** The open span or log line, beside the waterfall. */
export function Details({ traceId, view, onFind }: Props) {
  const { trace, selected, previous, next } = view;
  if (!selected || selected.type === "loose") return null;
  const signal = selected.type === "span" ? spans : logs;
  const actions = (field: string, value: unknown) =>
    isSearchable(value) && (
      <ValueActions {...{ signal, onFind }} search={term(field, valueText(value))} time={trace.time} />
    );
  const close = () => {
    document.querySelector<HTMLElement>(".waterfall [role=tree]")?.focus();
    view.select(undefined);
  };
  return (
    <FieldUseContext value={{ signal, actions }}>
      <SidePanel
        label={`${capitalised(signal.noun)} details`}
        heading={selected.type === "span" ? <SpanHeading span={selected} /> : <LineHeading line={selected} />}
        link={location.href}
        {...{ previous, next }}
        onClose={close}
      >
        {selected.type === "line" ? (
          <Panels view={view} row={selected.row}>
            {selected.row.message && <MessageBlock text={selected.row.message} />}
            <EventFields row={selected.row} block={longText} />
          </Panels>
        ) : selected.bar.oddity === "missing" ? (
          <MissingSpan span={selected} trace={trace} />
        ) : (
          <SpanDetails {...{ traceId, view }} span={selected} />
        )}
      </SidePanel>
    </FieldUseContext>
  );
}

function SpanHeading({ span: { bar, label } }: { span: SpanEntry }) {
  return <h2 className="ellipsis">{bar.oddity === "missing" ? "Missing span" : label.name || "(no name)"}</h2>;
}

function LineHeading({ line: { row } }: { line: LineEntry }) {
  return (
    <span className="mono ellipsis">
      <Level level={row.level} /> <time dateTime={row.time}>{exactTimeText(row.time, zonePreference.use())}</time>
    </span>
  );
}

function SpanDetails({ traceId, view, span }: { traceId: string; view: TraceView; span: SpanEntry }) {
  const project = useProject().id;
  const { span_id } = span.bar;
  const query = useQuery({
    ...readEvents("/projects/{project}/traces/{trace_id}", { project, trace_id: traceId, span_id }),
    enabled: useSettled(span_id, 60) === span_id, // a held key passes many spans
    placeholderData: undefined,
    select: ({ spans }) => spans.find(({ kind }) => kind === span.label.kind) ?? spans[0],
  });
  return (
    <Panels view={view} row={query.data} calls={useCallsOfSpan(span_id)}>
      <Facts span={span} trace={view.trace} />
      <Loaded query={query} lines={8}>
        {(row) => (
          <>
            {row.status_message && <MessageBlock text={row.status_message} />}
            <Events span={row} origin={view.trace.time} />
            <Links span={row} />
            <EventFields row={row} block={longText} />
          </>
        )}
      </Loaded>
    </Panels>
  );
}

function Panels(props: { view: TraceView; row?: EventRow; calls?: CallRow[]; children: ReactNode }) {
  const { view, row, calls, children } = props;
  const options = { ...(calls && { call: "LLM call" }), fields: "Fields", json: "JSON" };
  const tab = keyOf(options, view.state.panel) ?? (calls ? "call" : "fields");
  return (
    <Tabs label="Details" value={tab} options={options} onChange={(panel) => view.update({ panel })}>
      {tab === "json" && row ? (
        <EventJson row={row} />
      ) : (
        <div className="scroll">
          <div className="detail-body">
            {tab === "call" && calls ? (
              <Suspense fallback={<Skeleton lines={8} />}>
                <SpanCallDetails rows={calls} chosen={view.state.call} onChoose={(call) => view.update({ call })} />
              </Suspense>
            ) : (
              children
            )}
          </div>
        </div>
      )}
    </Tabs>
  );
}

function ValueActions({
  signal,
  search,
  time,
  onFind,
}: Pick<Props, "onFind"> & { signal: Signal; search: string; time: string }) {
  const [navigate, params] = [useNavigate(), { project: String(useProject().id) }];
  const around = rangeText({ from: Date.parse(time) - hour, to: Date.parse(time) + hour });
  return (
    <>
      <MenuItem
        icon={Search}
        onSelect={() => navigate({ to: explorerPaths[signal.name], params, search: { q: search, ...around } })}
      >
        Search {pluralOf(signal.name)} for this value
      </MenuItem>
      {signal === spans && (
        <MenuItem icon={TextSearch} onSelect={() => onFind(search)}>
          Find it in this trace
        </MenuItem>
      )}
    </>
  );
}
