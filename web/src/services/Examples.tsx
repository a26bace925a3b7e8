import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { X } from "lucide-react";
import { useEffect, useRef } from "react";
import { read, readEvents } from "../api/queries";
import { useProject } from "../api/session";
import { allOf, term } from "../search/edit";
import { useCarried } from "../shell/carried";
import { Duration, longestOf } from "../spans/Duration";
import { spans } from "../spans/signal";
import { TraceLink } from "../spans/TraceLink";
import { now } from "../time/clock";
import { spanText, timeText, type Zone, zonePreference } from "../time/format";
import { day, type Range, rangeText, second } from "../time/range";
import { IconButton } from "../ui/Button";
import { Panel } from "../ui/Panel";
import { Loaded, Note } from "../ui/States";
import { counted } from "../ui/text";
import { durationsText } from "./HeatMap";
import type { Area } from "./heat";
import { areaIn } from "./Latencies";
import { noFocus, type Page, searchOfEvents } from "./page";

const listed = 6;

interface Props {
  page: Page;
  ofService: string;
  ofRoute: string;
}

const durationsSearch = ({ least, under }: Area) => `duration_ms:>=${least} duration_ms:<${under}`;

/** Which spans the examples are taken from, and what to call them if the user chose them. */
function focusOf({ page, ofService, ofRoute }: Props, zone: Zone): { search: string; range: Range; label?: string } {
  const { category, peer = "", call = "" } = page.state;
  if (category) {
    const search = allOf(ofService, term("category", category), term("peer", peer), term("operation", call));
    return { search, range: page.range, label: call || peer || category };
  }
  const [search, area] = [allOf(ofRoute, "category:request"), areaIn(page.state)];
  if (!area) return { search, range: page.range };
  return {
    search: allOf(search, durationsSearch(area)),
    range: area,
    label: `${durationsText(area)}, ${spanText(area, zone)}`,
  };
}

/** The slowest and the failing spans of what the page shows, each leading to its trace. */
export function Examples(props: Props) {
  const { page } = props;
  const project = useProject().id;
  const { search, range, label } = focusOf(props, zonePreference.use());
  const q = searchOfEvents(search);
  const days = useQuery(read("/projects/{project}/retention", { project })).data?.spans_days;
  const oldest = days ? now() - days * day : 0;
  const kept = `Spans are kept for ${counted(days ?? 0, "day")}`;

  const chip = useRef<HTMLSpanElement>(null);
  useEffect(() => {
    if (label) chip.current?.scrollIntoView({ block: "nearest" });
  }, [label]);

  return (
    <div className="examples">
      <Panel title="Example traces" aside={range.to > oldest && <Comparison {...props} />}>
        {label && (
          <span ref={chip} className="chip" title={label}>
            <span className="ellipsis">{label}</span>
            <IconButton
              icon={X}
              label="Clear the selection"
              className="small"
              onClick={() => page.update(noFocus, true)}
            />
          </span>
        )}
        {range.to <= oldest ? (
          <Note>{kept}, so there are no traces from this time. The figures are kept for longer.</Note>
        ) : (
          <>
            {range.from < oldest && <Note>{kept}, so these are from that part of the time range.</Note>}
            <ExampleList {...{ page, range, q }} title="Slowest" sort="-duration_ms" empty="Nothing is here." />
            <ExampleList {...{ page, range }} q={allOf(q, spans.failures)} title="Failing" empty="Nothing failed." />
          </>
        )}
      </Panel>
    </div>
  );
}

/** Leads to what sets the selected area of the heat map apart from the other requests. */
function Comparison({ page: { state }, ofRoute }: Props) {
  const [area, project, carried] = [areaIn(state), String(useProject().id), useCarried()];
  if (!area) return null;
  const { focus_from, focus_to } = state;
  const q = allOf(searchOfEvents(ofRoute), "category:request");
  const search = { ...carried, q, view: "differences", focus: durationsSearch(area), focus_from, focus_to };
  return (
    <Link className="push" to="/projects/$project/traces" params={{ project }} search={search}>
      What is different about these?
    </Link>
  );
}

function ExampleList(props: { page: Page; title: string; q: string; range: Range; sort?: string; empty: string }) {
  const { page, title, q, range, sort, empty } = props;
  const zone = zonePreference.use();
  const params = { ...page.select(q), ...rangeText(range), sort, limit: listed };
  const found = useQuery(readEvents("/projects/{project}/spans", params));
  return (
    <section aria-label={title}>
      <div className="row example-head">
        <h3 className="detail-title">{title}</h3>
        {found.data?.next_cursor && (
          <Link
            className="push"
            to="/projects/$project/traces"
            params={{ project: String(params.project) }}
            search={{ q, env: page.state.env, ...rangeText(range), sort }}
          >
            Show all
          </Link>
        )}
      </div>
      <Loaded query={found} lines={4}>
        {({ rows }) => (
          <ul>
            {rows.map((row) => (
              <li key={row.trace_id + row.span_id + row.kind}>
                <TraceLink row={row} className="example">
                  <span className="mono ellipsis">{row.operation || row.name}</span>
                  <span className="mono">
                    <Duration row={row} longest={longestOf(rows)} />
                  </span>
                  <small className="ellipsis">
                    {timeText(Date.parse(row.time), zone, second)}
                    {row.status === "error" && <span className="failure"> {row.status_message || "error"}</span>}
                  </small>
                </TraceLink>
              </li>
            ))}
            {rows.length === 0 && <li className="example muted">{empty}</li>}
          </ul>
        )}
      </Loaded>
    </section>
  );
}
