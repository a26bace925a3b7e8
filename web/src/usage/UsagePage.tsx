import { useQuery } from "@tanstack/react-query";
import { useNavigate, useSearch } from "@tanstack/react-router";
import { useMemo } from "react";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { ChartWithLegend } from "../charts/Legend";
import { paletteColour, type Timeline } from "../charts/series";
import { kindNames, nounOf } from "../retention/kinds";
import type { Query } from "../shell/address";
import { dateText } from "../time/format";
import { day, rangeText } from "../time/range";
import { FactList } from "../ui/FactList";
import { Section } from "../ui/Section";
import { Segments, Tabs } from "../ui/Segments";
import { Loaded } from "../ui/States";
import { bytesText, countText, keyOf } from "../ui/text";
import { ByColumn, ByKey, ByPattern, ByService, BySignal } from "./Breakdowns";
import { ratioText } from "./columns";
import { measured, type Usage } from "./usage";

const periods = { all: "All", "now-30d": "30 days", "now-7d": "7 days", now: "Today" };
const titles = { signal: "Signals", service: "Services", key: "Keys", column: "Columns", pattern: "Log patterns" };
const breakdowns = { signal: BySignal, service: ByService, key: ByKey, column: ByColumn, pattern: ByPattern };

export function UsagePage() {
  const project = useProject().id;
  const [{ from, to, by: wanted }, navigate] = [useSearch({ strict: false }), useNavigate()];
  const update = (change: Query) => navigate({ to: ".", search: (current) => ({ ...current, ...change }) });
  const during = { project, from, to };
  const usage = useQuery({ ...read("/projects/{project}/usage", during), ...measured });
  const by = keyOf(titles, wanted) ?? "signal";
  const Breakdown = breakdowns[by];

  const choice = (
    <Segments
      label="Days"
      value={to ? "" : (from ?? "all")}
      options={periods as Record<string, string>}
      onChange={(from) => update({ from: from === "all" ? undefined : from, to: undefined })}
    />
  );
  return (
    <>
      <Section
        title="Usage"
        lead="What this project stores, by whole days in UTC. Projects share their files, so sizes are estimates."
        action={choice}
        padded
      >
        <Loaded query={usage} lines={8}>
          {({ total, days }) => (
            <div className="stack usage-total">
              <FactList
                facts={{
                  Stored: bytesText(total.bytes),
                  "Of that in S3": total.s3_bytes > 0 && bytesText(total.s3_bytes),
                  Rows: countText(total.rows),
                  Uncompressed: bytesText(total.plain_bytes),
                  Compression: ratioText(total.ratio),
                  Days: from && to && daysText(Date.parse(from), Date.parse(to)),
                }}
              />
              {days.length > 0 ? (
                <Days days={days} isAll={!from} onSelect={update} />
              ) : (
                <p className="muted">Nothing is stored{from && " of these days"}.</p>
              )}
            </div>
          )}
        </Loaded>
      </Section>
      {usage.data && usage.data.days.length > 0 && (
        <section className="card usage-breakdown" aria-label="Breakdown">
          <Tabs label="Break down by" value={by} options={titles} onChange={(by) => update({ by, sort: undefined })}>
            <Loaded query={usage}>{(usage) => <Breakdown usage={usage} during={during} />}</Loaded>
          </Tabs>
        </section>
      )}
    </>
  );
}

function daysText(from: number, to: number) {
  if (!(from < to)) return undefined;
  const [first, last] = [dateText(from, "utc"), dateText(to - 1, "utc")];
  return first === last ? first : `${first} – ${last}`;
}

function Days({ days, isAll, onSelect }: Pick<Usage, "days"> & { isAll: boolean; onSelect: (range: Query) => void }) {
  const timeline = useMemo((): Timeline => {
    const starts = days.map((row) => Date.parse(row.day));
    const last = starts.reduce((a, b) => Math.max(a, b));
    // A week at least, so that one day is a bar and not a wall. Days outside a chosen range would read as empty.
    const first = starts.reduce((a, b) => Math.min(a, b), isAll ? last - 6 * day : last);
    const times = Array.from({ length: (last - first) / day + 1 }, (_, index) => first + index * day);
    const series = kindNames.flatMap((kind, index) => {
      const bytes = new Map(
        days.filter(({ signal }) => signal === kind).map((row) => [Date.parse(row.day), row.bytes]),
      );
      const values = times.map((time) => bytes.get(time) ?? 0);
      return bytes.size > 0 ? { name: nounOf(kind), colour: paletteColour(index), values } : [];
    });
    return { times, step: day, series, format: bytesText };
  }, [days, isAll]);
  if (timeline.times.length === 1) return null;
  return (
    <div>
      <ChartWithLegend
        label="Bytes stored by day"
        timeline={timeline}
        shape="bars"
        zone="utc"
        height={160}
        onSelect={(range) => onSelect(rangeText(range))}
      />
    </div>
  );
}
