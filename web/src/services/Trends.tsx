import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useMemo } from "react";
import type { Reply, RowOf } from "../api/client";
import { readEvents } from "../api/queries";
import { paletteColour, type Timeline } from "../charts/series";
import { Swatch, TimeChart } from "../charts/TimeChart";
import { AddToDashboard } from "../dashboards/AddToDashboard";
import { allOf, term } from "../search/edit";
import { statusColour } from "../spans/status";
import { elapsedText, timeText, zonePreference } from "../time/format";
import { minute, second } from "../time/range";
import { Panel } from "../ui/Panel";
import { Loaded } from "../ui/States";
import { counted, numberText, percentText } from "../ui/text";
import { ErrorShare, errorShare, latencyText, rateText } from "./figures";
import { type Figures, type Page, searchOfEvents, stepText, useFigures } from "./page";

const percentiles = (["p50", "p95", "p99"] as const).map((name, index) => ({
  name,
  colour: paletteColour(index),
  of: (row?: Figures) => row?.[`${name}_ms`] ?? null,
}));

const listedVersions = 4;

function timelinesOf({ rows, step_seconds = 60 }: Reply<"get", "/projects/{project}/services">) {
  const over = { times: rows.map(({ time = "" }) => Date.parse(time)), step: step_seconds * second };
  const shares = rows.map((row) => (row.count > 0 ? errorShare(row) : null));
  return {
    Rate: {
      ...over,
      format: (rate) => `${numberText(rate)}/s`,
      series: [{ name: "requests", colour: statusColour("unset"), values: rows.map(({ rate }) => rate) }],
    },
    Errors: {
      ...over,
      format: percentText,
      series: [{ name: "failed", colour: statusColour("error"), values: shares }],
    },
    Latency: {
      ...over,
      format: elapsedText,
      series: percentiles.map(({ of, ...series }) => ({ ...series, values: rows.map(of) })),
    },
  } satisfies Record<string, Timeline>;
}

type Title = keyof ReturnType<typeof timelinesOf>;

/** The same figures as statistics of spans, for a dashboard. */
const aggregates: Record<Title, string[]> = {
  Rate: ["count"],
  Errors: ["ratio(status:error)"],
  Latency: percentiles.map(({ name }) => `${name}(duration_ms)`),
};

/** Rate, errors and latency over time, with a marker wherever the service's version changed. */
export function Trends({ page, search }: { page: Page; search: string }) {
  const params = { ...page.select(search), by: "none" };
  const [whole] = useFigures(params).data?.rows ?? [];
  const overTime = useFigures({ ...params, step: stepText(page.range, 72) });
  const timelines = useMemo(() => overTime.data && timelinesOf(overTime.data), [overTime.data]);
  const ofService = page.select(term("service", page.state.service ?? ""));
  const versions = useQuery(readEvents("/projects/{project}/services/versions", ofService)).data?.rows ?? [];
  const markers = versions.map(({ time, version }) => ({ time: Date.parse(time), label: version }));

  const q = allOf("category:request", searchOfEvents(search));
  const aside = (title: Title, summary: ReactNode) => (
    <>
      <p className="row summary">{summary}</p>
      <AddToDashboard
        panel={{
          title: `${title === "Rate" ? "Requests" : title} of ${page.state.service ?? "all services"}`,
          queries: aggregates[title].map((agg) => ({ signal: "spans", q, agg })),
        }}
      />
    </>
  );
  const chart = (title: Title, summary: ReactNode) => (
    <Panel title={title} aside={whole && whole.count > 0 && aside(title, summary)}>
      <Loaded query={{ ...overTime, data: timelines?.[title] }} lines={5}>
        {(timeline) =>
          timeline.times.length === 0 ? (
            <p className="table-empty">No requests.</p>
          ) : (
            <TimeChart
              label={`${title} over time`}
              timeline={timeline}
              shape={title === "Latency" ? "lines" : "bars"}
              height={132}
              markers={markers}
              onSelect={page.zoom}
            />
          )
        }
      </Loaded>
    </Panel>
  );
  const { count = 0, errors = 0, rate = 0 } = whole ?? {};
  return (
    <div className="trends">
      {chart(
        "Rate",
        <>
          <b>{rateText(rate)}</b> <small>{counted(count, "request")}</small>
        </>,
      )}
      {chart(
        "Errors",
        <>
          <b>
            <ErrorShare count={count} errors={errors} />
          </b>
          <small>{counted(errors, "error")}</small>
        </>,
      )}
      {chart(
        "Latency",
        percentiles.map(({ name, colour, of }) => (
          <span key={name} className="row">
            <Swatch colour={colour} /> <small>{name}</small> <b>{latencyText(of(whole))}</b>
          </span>
        )),
      )}
      {versions.length > 0 && <Versions changes={versions} />}
    </div>
  );
}

function Versions({ changes }: { changes: RowOf<"/projects/{project}/services/versions">[] }) {
  const zone = zonePreference.use();
  const hasSeveralEnvironments = new Set(changes.map(({ environment }) => environment)).size > 1;
  const newest = changes.toSorted((a, b) => Date.parse(a.time) - Date.parse(b.time)).slice(-listedVersions);
  return (
    <ul className="row wrap versions" aria-label="Changes of version">
      {changes.length > newest.length && <li>{counted(changes.length - newest.length, "earlier change")}</li>}
      {newest.map(({ time, environment, version, previous }) => (
        <li key={time + environment + version}>
          <span className="mono">{previous || "none"}</span> → <b className="mono">{version || "none"}</b> at{" "}
          {timeText(Date.parse(time), zone, minute)}
          {hasSeveralEnvironments && environment && ` in ${environment}`}
        </li>
      ))}
    </ul>
  );
}
