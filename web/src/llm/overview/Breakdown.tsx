import { Link } from "@tanstack/react-router";
import { ListFilter } from "lucide-react";
import { paletteColour } from "../../charts/series";
import { Swatch } from "../../charts/TimeChart";
import { only } from "../../search/edit";
import { ErrorShare, errorShare, latencyText } from "../../services/figures";
import { IconButton } from "../../ui/Button";
import { useLinkKeys } from "../../ui/hooks";
import { Tabs } from "../../ui/Segments";
import { ShareBar } from "../../ui/ShareBar";
import { Loaded } from "../../ui/States";
import { type Column, Table } from "../../ui/Table";
import { countText, shortText } from "../../ui/text";
import { useTargets } from "../links";
import { Cost } from "../marks";
import { dollarsText } from "../money";
import type { Figures, useFigures } from "./figures";
import { measures } from "./measures";
import { dimensions, nounOf, type Page } from "./page";
import { chartedOf, restColour } from "./Trend";

export const mostGroups = 100;

function number(title: string, name: string, of: (row: Figures) => number | null, format: (value: number) => string) {
  const cell = (row: Figures) => {
    const value = of(row);
    return value === null ? <span className="muted">–</span> : format(value);
  };
  return { title, kind: "number", cell, order: { name, by: (row) => of(row) ?? -1 } } satisfies Column<Figures>;
}

const figureColumns: Column<Figures>[] = [
  { ...number("Spend", "cost", ({ cost }) => cost, dollarsText), cell: (row) => <Cost {...row} /> },
  number("Calls", "calls", ({ count }) => count, countText),
  number("Per call", "each", ({ each }) => each, dollarsText),
  number("Tokens in", "in", ({ tokensIn }) => tokensIn, shortText),
  number("Out", "out", ({ tokensOut }) => tokensOut, shortText),
  number("Cache hits", "cache", measures.cache.of, measures.cache.format),
  { ...number("Errors", "errors", errorShare, String), cell: (row) => <ErrorShare {...row} /> },
  number("Latency p50", "p50", ({ p50 }) => p50, latencyText),
  number("p95", "p95", ({ p95 }) => p95, latencyText),
  number("First token p95", "first", ({ firstP95 }) => firstP95, latencyText),
];

interface Props {
  page: Page;
  groups: ReturnType<typeof useFigures>;
  whole?: Figures;
}

/** The figures for each value of a field. A row leads to its calls. */
export function Breakdown({ page, groups, whole }: Props) {
  const { by, q } = page;
  const targets = useTargets();
  const charted = chartedOf(groups.data?.rows);
  useLinkKeys(".breakdown .row-target");

  const nameCell = ({ name, cost }: Figures) => (
    <span className="row">
      <Swatch colour={charted.includes(name) ? paletteColour(charted.indexOf(name)) : restColour} />
      <Link
        {...(by === "conversation" && name ? targets.conversation(name) : targets.calls({ q: only(q, by, name) }))}
        className={name ? "row-target" : "row-target muted"}
      >
        {name || `no ${nounOf(by)}`}
      </Link>
      <ShareBar part={cost} whole={whole?.cost} />
    </span>
  );
  const narrow = ({ name }: Figures) => (
    <IconButton
      icon={ListFilter}
      label={`Narrow the overview to ${name || `no ${nounOf(by)}`}`}
      className="small"
      onClick={() => page.search(only(q, by, name))}
    />
  );
  const columns: Column<Figures>[] = [
    { title: dimensions[by], kind: "wide", cell: nameCell, order: { name: "name", by: ({ name }) => name } },
    ...figureColumns,
    { title: "Narrow", kind: "buttons", cell: narrow },
  ];
  return (
    <section className="card breakdown" aria-label="Breakdown">
      <Tabs label="Break down by" value={by} options={dimensions} onChange={(by) => page.update({ by }, true)}>
        <Loaded query={groups} lines={6}>
          {({ rows, truncated }) => (
            // The last answer may be of another field, so its rows must lead nowhere.
            <div inert={groups.isPlaceholderData}>
              <Table
                label={`By ${nounOf(by)}`}
                {...{ rows, columns }}
                rowKey={({ name }) => name}
                sorting={{ by: page.state.sort ?? "-cost", onChange: (sort) => page.update({ sort }, true) }}
              />
              {truncated && (
                <p className="table-empty">These are the {mostGroups} that cost most. Search to find any other.</p>
              )}
            </div>
          )}
        </Loaded>
      </Tabs>
    </section>
  );
}
