import { Link } from "@tanstack/react-router";
import { type CSSProperties, type ReactNode, useState } from "react";
import { valueText } from "../api/json";
import { formatOf, unitOfField } from "../charts/units";
import { fieldOf, isSearchable } from "../explore/fields";
import { groupKey, narrowedTo } from "../explore/timeline";
import { Level } from "../logs/levels";
import { timeText, zonePreference } from "../time/format";
import { second } from "../time/range";
import { type Column, Table } from "../ui/Table";
import { classes } from "../ui/text";
import type { AnswerOf } from "./answers";
import { eventsLink } from "./links";
import { formatIn, severityOf, unitOf } from "./look";
import type { Panel } from "./model";
import { signals } from "./signals";

const longestCell = 300;

const wholes: Partial<Record<string, number>> = { ratio: 1, percent: 100 };

const Scroller = ({ className, children }: { className?: string; children: ReactNode }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
  <div className={classes("scroll panel-table", className)} tabIndex={0}>
    {children}
  </div>
);

/** A row for each group and a column for each query. A bar sets the first against its largest, or a share against the whole. */
export function Groups({ title, panel, answer }: { title: string; panel: Panel; answer: AnswerOf<"groups"> }) {
  const { rows, question } = answer;
  const [first = {}] = question.queries;
  const [sortedBy, sortBy] = useState("-0");
  type Row = (typeof rows)[number];

  const isOneMetric = new Set(rows.map(({ group }) => group.__name__)).size === 1;
  const labels = [...new Set(rows.flatMap(({ group }) => Object.keys(group)))];
  const fields = first.by ?? labels.filter((label) => label !== "__name__" || !isOneMetric);
  const names = fields.map((field, index): Column<Row> => {
    const text = ({ group }: Row) => valueText(group[field] ?? "").slice(0, longestCell) || "–";
    const cell = (row: Row) =>
      index === 0 && first.signal && Object.values(row.group).every(isSearchable) ? (
        <Link {...eventsLink(question, first.signal, { q: narrowedTo(first.q ?? "", row.group) })}>{text(row)}</Link>
      ) : (
        text(row)
      );
    return { title: field, kind: index === 0 ? "wide" : undefined, cell, order: { name: `field ${field}`, by: text } };
  });

  const largest = Math.max(wholes[unitOf(panel, first) ?? ""] ?? 0, ...rows.map(({ values }) => values[0] ?? 0));
  const figures = question.queries.map((query, index, all): Column<Row> => {
    const cell = ({ values }: Row) => {
      const value = values[index] ?? null;
      return (
        <span className={classes("measured", index === 0 && severityOf(panel, value))}>
          {index === 0 && largest > 0 && (
            <span className="bar" style={{ "--share": `${(100 * (value ?? 0)) / largest}%` } as CSSProperties} />
          )}
          <span>{value === null ? "–" : formatIn(panel, query)(value)}</span>
        </span>
      );
    };
    const headings = all.map(({ legend, agg }) => (legend?.includes("{{") ? undefined : legend) || agg || "Value");
    const heading = headings[index] ?? "";
    const isTaken = headings.indexOf(heading) < index || fields.includes(heading);
    const order = { name: String(index), by: ({ values }: Row) => values[index] ?? -Number.MAX_VALUE };
    return { title: isTaken ? `${heading} ${index + 1}` : heading, kind: "number", cell, order };
  });

  return (
    <Scroller>
      <Table
        label={title}
        rows={rows}
        rowKey={({ group }) => groupKey(group)}
        columns={[...names, ...figures]}
        sorting={{ by: sortedBy, onChange: sortBy }}
      />
    </Scroller>
  );
}

/** Events, each of which leads to itself in its explorer. */
export function Events({ title, answer }: { title: string; answer: AnswerOf<"events"> }) {
  const { items, question, hasMore } = answer;
  const signal = signals[answer.signal];
  const [{ q, sort, columns: chosen } = {}] = question.queries;
  const zone = zonePreference.use();
  type Item = (typeof items)[number];

  const time = ({ id, row }: Item) => (
    <Link className="row-target" {...eventsLink(question, answer.signal, { q, sort, row: id })}>
      {timeText(Date.parse(row.time), zone, second)}
    </Link>
  );
  const columns = [...new Set(chosen ?? signal.defaultColumns)].map((field): Column<Item> => {
    const unit = unitOfField(field);
    const cell = ({ row }: Item) => {
      const value = fieldOf(signal, row, field);
      if (unit && typeof value === "number") return formatOf(unit)(value);
      const text = valueText(value ?? "").slice(0, longestCell);
      return field === "level" ? <Level level={text} /> : withoutColours(text);
    };
    return { title: field, cell, kind: field === signal.mainField ? "wide" : unit && "number" };
  });
  return (
    <Scroller className="of-events">
      <Table
        label={title}
        rows={items}
        rowKey={({ id }) => id}
        columns={[{ title: "time", cell: time }, ...columns.filter(({ title }) => title !== "time")]}
      />
      {hasMore && (
        <p className="table-empty">
          <Link {...eventsLink(question, answer.signal, { q, sort })}>Show more {signal.noun}s</Link>
        </p>
      )}
    </Scroller>
  );
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: this is what a terminal's colour codes start with
const withoutColours = (text: string) => text.replace(/\x1b\[[\d;]*m/g, "");
