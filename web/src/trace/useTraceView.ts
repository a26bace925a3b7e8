import { useNavigate, useSearch } from "@tanstack/react-router";
import { useCallback, useMemo, useState } from "react";
import { periodOf, viewOf, zoomText } from "./scale";
import { type Entry, type Period, type Trace, unfolded } from "./trace";

/** What the address says about how a trace is shown. kind tells apart spans that have one id. */
export type TraceState = Partial<
  Record<"span" | "kind" | "line" | "call" | "panel" | "find" | "zoom" | "only" | "logs", string>
>;

export type TraceView = ReturnType<typeof useTraceView>;

const nothingOpen = { span: undefined, kind: undefined, line: undefined, call: undefined };

/** Which of a trace's entries are shown, over what period, and which is open. */
export function useTraceView(trace: Trace) {
  const state: TraceState = useSearch({ strict: false });
  const navigate = useNavigate();
  const update = useCallback(
    (change: TraceState, replace = true) =>
      void navigate({ to: ".", search: (current) => ({ ...current, ...change }), replace }),
    [navigate],
  );

  const { span, kind, line, only, logs, zoom } = state;
  const selected = useMemo(() => findEntry(trace, { span, kind, line }), [trace, span, kind, line]);
  const offered = useMemo(() => trace.entries.filter((entry) => isOffered(entry, { only, logs })), [trace, only, logs]);
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  // A new object asks for the open entry to be brought into sight. Reading the trace again must not.
  const [sought, seek] = useState({ key: selected?.key });
  const reveal = () => {
    seek({ key: selected?.key });
    if (selected) setFolded(withAncestorsOpen(folded, selected));
  };
  if (sought.key !== selected?.key) reveal();
  const shown = useMemo(() => unfolded(offered, folded), [offered, folded]);
  const period = useMemo(() => viewOf(zoom, trace.duration_ns), [zoom, trace.duration_ns]);

  const select = useCallback(
    (entry?: Entry) => {
      if (!entry) return update({ ...nothingOpen, panel: undefined });
      if (entry.type === "line") update({ ...nothingOpen, line: entry.key });
      if (entry.type !== "span") return;
      const { span_id } = entry.bar;
      const isFirstOfId = findEntry(trace, { span: span_id }) === entry;
      update({ ...nothingOpen, span: span_id, kind: isFirstOfId ? undefined : entry.label.kind });
    },
    [trace, update],
  );
  const fold = useCallback(
    ({ key }: Entry, isFolded: boolean) =>
      setFolded((folded) => {
        const changed = new Set(folded);
        if (isFolded) changed.add(key);
        else changed.delete(key);
        return changed;
      }),
    [],
  );
  const zoomTo = useCallback((to?: Period) => update({ zoom: to && zoomText(to) }, false), [update]);
  const zoomToEntry = useCallback((entry: Entry) => entry.type === "span" && zoomTo(periodOf(entry.bar)), [zoomTo]);

  const at = selected?.index ?? -1;
  const opens = (entry: Entry | undefined) => entry && (entry === selected ? reveal : () => select(entry));
  return {
    trace,
    state,
    update,
    /** The entries that pass the filters, folded or not. */
    offered,
    shown,
    selected,
    sought,
    select,
    /** Opens an entry, and brings it into sight even if it is open already. */
    goTo: (entry: Entry | undefined) => opens(entry)?.(),
    next: opens(shown.find(({ index, type }) => index > at && type !== "loose")),
    previous: opens(shown.findLast(({ index, type }) => index < at && type !== "loose")),
    /** Opens the next or previous of some entries, and goes round at the end. */
    step(among: Entry[], by: 1 | -1) {
      const near = by > 0 ? among.find(({ index }) => index > at) : among.findLast(({ index }) => index < at);
      opens(near ?? among.at(by > 0 ? 0 : -1))?.();
    },
    folded,
    fold,
    /** Leaves the roots and their children. */
    foldAll: () =>
      setFolded(
        new Set(trace.entries.filter(({ depth, index, last }) => depth > 0 && last > index).map(({ key }) => key)),
      ),
    unfoldAll: () => setFolded(new Set()),
    period,
    zoomTo,
    zoomToEntry,
  };
}

function findEntry({ entries, spans }: Trace, { span, kind, line }: TraceState): Entry | undefined {
  if (line) return entries.find(({ key }) => key === line);
  const id = span?.toLowerCase();
  const namesakes = id ? spans.filter(({ bar }) => bar.span_id === id) : [];
  return namesakes.find(({ label }) => label.kind === kind) ?? namesakes[0];
}

function isOffered(entry: Entry, { only, logs }: TraceState): boolean {
  if (entry.type !== "span" && logs === "hidden") return false;
  return only !== "path" || Boolean((entry.type === "line" ? entry.parent : entry)?.holdsPath);
}

function withAncestorsOpen(folded: ReadonlySet<string>, entry: Entry): ReadonlySet<string> {
  const above = new Set<string>();
  for (let at = entry.parent; at; at = at.parent) if (folded.has(at.key)) above.add(at.key);
  return above.size > 0 ? folded.difference(above) : folded;
}
