import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { counted, countText } from "../ui/text";
import { Chart } from "./Chart";
import { Advice, Awaited, Card, useFirstFew } from "./parts";
import { read } from "./reads";
import type { Insights, Metrics, Source } from "./source";
import { dateText, timeZone, typeText, whenText } from "./words";

const ranges = [
  { name: "day", label: "Day" },
  { name: "week", label: "Week" },
  { name: "month", label: "Month" },
] as const;

/** Bars are whole hours or days, so their sum is not quite that of "the last 24 hours". */
function periodOf({ step, rows: [first] }: Metrics) {
  return first ? `Since ${(step === "day" ? dateText : whenText)(first.time)}` : "";
}

export function Trends({ source }: { source: Source }) {
  const [range, setRange] = useState<(typeof ranges)[number]>(ranges[0]);
  const metrics = useQuery({
    ...read(source, "metrics", { range: range.name, time_zone: timeZone }),
    placeholderData: keepPreviousData,
  });
  const failures = useQuery(read(source, "insights")).data?.failures ?? [];
  const types = metrics.data?.types ?? [];
  const period = metrics.data ? periodOf(metrics.data) : "";
  const picker = (
    <fieldset className="ca-ranges" aria-label="Period">
      {ranges.map((choice) => (
        <button type="button" key={choice.name} aria-pressed={choice === range} onClick={() => setRange(choice)}>
          {choice.label}
        </button>
      ))}
    </fieldset>
  );
  return (
    <div className="ca-trends" aria-busy={metrics.isPlaceholderData}>
      <Card title="Events over time" tools={picker}>
        {metrics.data ? <Chart key={range.name} {...metrics.data} period={period} /> : <Awaited query={metrics} />}
      </Card>
      {types.length > 0 && <Types types={types} period={period} />}
      {failures.length > 0 && <Causes failures={failures} />}
    </div>
  );
}

function Types({ types, period }: { types: Metrics["types"]; period: string }) {
  const [shown, more] = useFirstFew(types, 5);
  const most = Math.max(...types.map(({ events }) => events));
  return (
    <Card title="By type" tools={<span className="ca-aside">{period}</span>}>
      <ul className="ca-types">
        {shown.map(({ type, events, failed }) => (
          <li key={type}>
            <span>{typeText(type)}</span>
            <span className="ca-aside">
              {counted(events, "event")}
              {failed > 0 && <span className="ca-bad">, {countText(failed)} failed</span>}
            </span>
            <span className="ca-bar" style={{ width: `${(100 * events) / most}%` }}>
              {failed > 0 && <span style={{ width: `${(100 * failed) / events}%` }} />}
            </span>
          </li>
        ))}
      </ul>
      {more}
    </Card>
  );
}

function Causes({ failures }: { failures: Insights["failures"] }) {
  const [shown, more] = useFirstFew(failures, 3);
  return (
    <Card title="Why events failed" tools={<span className="ca-aside">Last 24 hours</span>}>
      <ul className="ca-causes">
        {shown.map(({ failure_category, count, explanation }) => (
          <li key={failure_category}>
            <strong>{explanation.sentence}</strong>
            <span className="ca-aside ca-bad">{countText(count)} failed</span>
            <Advice explanation={explanation} />
          </li>
        ))}
      </ul>
      {more}
    </Card>
  );
}
