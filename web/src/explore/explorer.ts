import { useSearch } from "@tanstack/react-router";
import { createContext, use, useMemo } from "react";
import type { Path } from "../api/client";
import { joinFields, splitFields, unquote } from "../search/tokens";
import { now } from "../time/clock";
import { resolveRange } from "../time/range";
import { useSubject } from "./subject";

type NameIn<P> = P extends `/projects/{project}/${infer Name}/tail` ? Name : never;

/** What a feature says about its events, so that the parts in this folder can show them. */
export interface Signal {
  name: NameIn<Path<"get">>;
  /** What one event is called. */
  noun: string;
  /** What a search finds in the event itself, before it looks among the attributes. */
  ownFields: string[];
  /** The column that has the room that is left. */
  mainField: string;
  /** The field that holds free text, whose whole values are no use as filters. */
  textField?: string;
  /** The fields that tell apart events of one time. */
  identity: string[];
  defaultColumns: string[];
  /** The fields whose values are shown without asking. */
  facets: string[];
  /** The search that finds events which went wrong. */
  failures: string;
  /** What those are called, unless it is "errors". */
  failuresName?: string;
  /** What its explorer can show in the place of the list. */
  views: string[];
}

export const pathOf = <Suffix extends string>({ name }: Pick<Signal, "name">, suffix: Suffix) =>
  `/projects/{project}/${name}${suffix}` as const;

/** What the events of every signal have. */
export interface EventRow {
  time: string;
  service: string;
  attributes?: Record<string, unknown>;
  /** What activity has in the place of attributes. */
  context?: Record<string, unknown>;
  resource?: Record<string, unknown>;
  scope?: Record<string, unknown>;
}

/** An event, and the id that finds it again. */
export interface Item<Row extends EventRow = EventRow> {
  id: string;
  row: Row;
}

type Parameter =
  | ("q" | "env" | "from" | "to" | "live") // which events
  | ("view" | "columns" | "sort" | "wrap" | "row" | "panel") // how they are listed
  | ("by" | "agg" | "shape" | "new") // charts and patterns
  | ("focus" | "focus_from" | "focus_to"); // differences

/** All of an explorer's state. It lives in the address, so that a link shows the same to someone else. */
export type ExplorerState = Partial<Record<Parameter, string>>;

/** The address less what a page cannot show, such as an unknown view or a sort by a column that is not there. */
function understand(address: ExplorerState, signal: Signal) {
  const named = splitFields(address.columns).filter((field) => field !== "time");
  const columns = named.length > 0 ? named : signal.defaultColumns;
  const view = signal.views.find((view) => view === address.view);
  const sort = ["time", ...columns].includes(unquote(address.sort?.replace(/^-/, "") ?? "")) ? address.sort : undefined;
  const canBeLive = !view && !sort && (address.to ?? "now") === "now" && resolveRange(address, now());
  const state: ExplorerState = { ...address, view, sort, live: canBeLive ? address.live : undefined };
  return { state, columns };
}

export type Explorer = ReturnType<typeof useExplorerAt>;

export const ExplorerContext = createContext<Explorer | undefined>(undefined);

export function useExplorer(): Explorer {
  const explorer = use(ExplorerContext);
  if (!explorer) throw new Error("this part is outside an explorer");
  return explorer;
}

export const useExplorerInAddress = (signal: Signal) => useExplorerAt(useSearch({ strict: false }), signal);

/** For a page that adds defaults of its own to its address. */
export function useExplorerAt(address: ExplorerState, signal: Signal) {
  const { state, columns } = useMemo(() => understand(address, signal), [address, signal]);
  const subject = useSubject(state);
  return {
    ...subject,
    signal,
    /** The search with what the page itself is confined to, but without the environment. */
    wholeSearch: subject.q,
    columns,
    toggleColumn(field: string) {
      const others = columns.filter((column) => column !== field);
      // The last column has the room that is left, so a new one goes before it.
      const changed = columns.includes(field)
        ? others
        : others.toSpliced(field === signal.mainField ? others.length : -1, 0, field);
      subject.update({ columns: joinFields(changed) });
    },
  };
}
