import { useQuery } from "@tanstack/react-query";
import { ChevronDown, Plus, X } from "lucide-react";
import { useState } from "react";
import { readEvents } from "../api/queries";
import { paletteColour, paletteSize } from "../charts/series";
import { Swatch, TimeChart } from "../charts/TimeChart";
import { addsUp } from "../charts/units";
import { AddToDashboard } from "../dashboards/AddToDashboard";
import { joinFields, splitFields, unquote, writeField } from "../search/tokens";
import { Button, IconButton } from "../ui/Button";
import { Segments } from "../ui/Segments";
import { Loaded, Note } from "../ui/States";
import { Table } from "../ui/Table";
import { numberText, percentText, pluralOf } from "../ui/text";
import { pathOf, useExplorer } from "./explorer";
import { FieldPicker } from "./FieldPicker";
import { isSearchable } from "./fields";
import { firstValue, type Group, groupKey, groupName, isShare, narrowedTo } from "./timeline";
import { useTimeline } from "./useTimeline";

const measures = {
  count: "Count",
  ratio: "Share of",
  distinct: "Distinct values of",
  sum: "Sum of",
  avg: "Average of",
  min: "Minimum of",
  max: "Maximum of",
  p50: "Median of",
  p95: "95th percentile of",
  p99: "99th percentile of",
};

const listedGroups = 100;

/** Any statistic over time, for each group of events, with the groups' totals below. */
export function GroupChart() {
  const { signal, state, update, selection, zoom, q, wholeSearch, search } = useExplorer();
  const [by, agg] = [splitFields(state.by), state.agg ?? "count"];
  const stats = { by: joinFields(by), agg };
  const overTime = useTimeline({ ...stats, limit: paletteSize }, (group, index) => ({
    name: groupName(group, by),
    colour: paletteColour(index),
  }));
  const totals = useQuery(readEvents(pathOf(signal, "/stats"), { ...selection, ...stats, limit: listedGroups }));
  const shape = addsUp(agg) && state.shape !== "lines" ? "bars" : "lines";
  const colourOf = (group: Group) => overTime.data?.series.find(({ name }) => name === groupName(group, by))?.colour;
  const format = (value: number | null) => (isShare(agg) && value !== null ? percentText(value) : numberText(value));

  const showGroup = (group: Group) => search(narrowedTo(q, group), { view: undefined });

  return (
    <div className="scroll view stack">
      <div className="row wrap controls">
        <Measure key={agg} agg={agg} />
        <Grouping by={by} />
        <span className="row push">
          {addsUp(agg) && (
            <Segments
              label="Shape"
              value={shape}
              options={{ bars: "Bars", lines: "Lines" }}
              onChange={(shape) => update({ shape })}
            />
          )}
          <AddToDashboard
            labelled
            panel={{
              title: `${agg} of ${pluralOf(signal.name)}${by.length > 0 ? ` by ${by.join(", ")}` : ""}`,
              shape,
              queries: [{ signal: signal.name, q: wholeSearch, agg, by }],
            }}
          />
        </span>
      </div>
      <Loaded query={overTime} lines={8}>
        {(timeline) =>
          timeline.series.some(({ values }) => values.some((value) => value !== null)) ? (
            <TimeChart label={`${agg} over time`} timeline={timeline} shape={shape} height={260} onSelect={zoom} />
          ) : (
            <Note>There is nothing to chart: no {signal.noun} matches, or none has a number in that field.</Note>
          )
        }
      </Loaded>
      {!overTime.error && (
        <Loaded query={totals}>
          {({ rows, truncated, approximate }) => (
            <div className="stack">
              <Table
                label="Groups"
                rows={rows}
                rowKey={({ group }) => groupKey(group)}
                columns={[
                  {
                    title: by.join(" · ") || "Group",
                    kind: "wide",
                    cell: ({ group }) => (
                      <button
                        type="button"
                        className="row mono group-name"
                        disabled={!Object.values(group).every(isSearchable)}
                        onClick={() => showGroup(group)}
                      >
                        <Swatch colour={colourOf(group) ?? "var(--hover)"} />
                        {groupName(group, by)}
                      </button>
                    ),
                  },
                  { title: agg, kind: "number", cell: (row) => format(firstValue(row)) },
                ]}
              />
              {overTime.data?.truncated && (
                <small>
                  The chart has the {paletteSize} groups with the most {signal.noun}s.
                  {truncated && ` The table has the ${listedGroups} with the highest values; there are more.`}
                </small>
              )}
              {approximate.length + (overTime.data?.approximate.length ?? 0) > 0 && (
                <Note>These are estimates, to about 1%, because there are too many values for exact ones.</Note>
              )}
            </div>
          )}
        </Loaded>
      )}
    </div>
  );
}

function Measure({ agg }: { agg: string }) {
  const { signal, update } = useExplorer();
  const [, name = "count", argument] = /^([^(]+)(?:\((.*)\))?$/s.exec(agg) ?? [];
  const [measure, setMeasure] = useState(name); // ahead of the address while it waits for a field
  const field = argument && name !== "ratio" ? unquote(argument) : undefined;
  const apply = (measure: string, field?: string) => {
    setMeasure(measure);
    if (measure === "count") update({ agg: undefined });
    else if (measure === "ratio") update({ agg: `ratio(${signal.failures})` });
    else if (field) update({ agg: `${measure}(${writeField(field)})` });
  };
  const trigger = (
    <Button look={field ? undefined : "primary"}>
      {field ?? "Choose a field"} <ChevronDown />
    </Button>
  );
  return (
    <>
      <select aria-label="Statistic" value={measure} onChange={({ target }) => apply(target.value, field)}>
        {Object.entries({ [name]: name, ...measures }).map(([value, label]) => (
          <option key={value} value={value}>
            {value === "ratio" ? `${label} ${signal.failuresName ?? "errors"}` : label}
          </option>
        ))}
      </select>
      {measure !== "count" && measure !== "ratio" && (
        <FieldPicker
          label="Field to measure"
          trigger={trigger}
          chosen={field ? [field] : []}
          onChoose={(field) => apply(measure, field)}
        />
      )}
    </>
  );
}

function Grouping({ by }: { by: string[] }) {
  const { update } = useExplorer();
  const toggle = (field: string) =>
    update({ by: joinFields(by.includes(field) ? by.filter((other) => other !== field) : [...by, field]) });
  return (
    <>
      {by.length > 0 && <span className="muted">by</span>}
      {by.map((field) => (
        <span key={field} className="chip">
          <span className="ellipsis">{field}</span>
          <IconButton icon={X} label={`Stop grouping by ${field}`} className="small" onClick={() => toggle(field)} />
        </span>
      ))}
      <FieldPicker
        label="Field to group by"
        chosen={by}
        onChoose={toggle}
        trigger={
          <Button icon={Plus} look="quiet">
            Group by
          </Button>
        }
      />
    </>
  );
}
