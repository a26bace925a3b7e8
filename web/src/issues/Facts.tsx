import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { useMemo, useState } from "react";
import { readEvents } from "../api/queries";
import { useProject } from "../api/session";
import { TimeChart } from "../charts/TimeChart";
import { AddToDashboard } from "../dashboards/AddToDashboard";
import { levelColour } from "../logs/levels";
import { term } from "../search/edit";
import { now } from "../time/clock";
import { relativeText } from "../time/format";
import { Moment } from "../time/Moment";
import { durationText, rangeText, resolveRange, second, stepFor } from "../time/range";
import { Loaded } from "../ui/States";
import { countText } from "../ui/text";
import { eventsMatching, type IssueDetails, sinceFirstSeen, useIssueAddress } from "./issue";

/** How often an issue happens, to how many, and since when. */
export function Facts({ issue }: { issue: IssueDetails }) {
  const seen = (time: string, release: string) => (
    <dd>
      <Moment time={time} />
      {release && (
        <Link {...eventsMatching(term("release", release))} className="ellipsis mono" title={`Release ${release}`}>
          {release}
        </Link>
      )}
    </dd>
  );
  return (
    <section className="issue-facts" aria-label="Figures">
      <dl>
        <div className="figure">
          <dt>Events</dt>
          <dd>{countText(issue.count)}</dd>
        </div>
        <div className="figure">
          <dt>Users</dt>
          <dd>{countText(issue.users)}</dd>
        </div>
        <div>
          <dt>First seen</dt>
          {seen(issue.first_seen, issue.first_release)}
        </div>
        <div>
          <dt>Last seen</dt>
          {seen(issue.last_seen, issue.last_release)}
        </div>
      </dl>
      <Trend issue={issue} />
    </section>
  );
}

function Trend({ issue }: { issue: IssueDetails }) {
  const [, update] = useIssueAddress();
  const [moment] = useState(now);
  const from = sinceFirstSeen(issue);
  const range = resolveRange({ from }, moment) ?? { from: 0, to: moment };
  const trends = useQuery(
    readEvents("/projects/{project}/issues/trends", {
      project: useProject().id,
      ids: [issue.id],
      ...rangeText(range),
      step: durationText(stepFor(range, 48)),
    }),
  );
  const timeline = useMemo(() => {
    if (!trends.data) return undefined;
    const { rows, from, step_seconds } = trends.data;
    const [values, step] = [rows[0]?.counts ?? [], step_seconds * second];
    const times = values.map((_, index) => Date.parse(from) + index * step);
    return { times, step, series: [{ name: "Events", colour: levelColour(issue.level), values }] };
  }, [trends.data, issue.level]);
  return (
    <div className="issue-chart">
      <div className="row">
        <small>{relativeText({ from }) ?? "Since it was first seen"}</small>
        <span className="row push">
          <AddToDashboard
            panel={{ title: issue.title, queries: [{ signal: "errors", q: issue.q, legend: "Events" }] }}
          />
        </span>
      </div>
      <Loaded query={{ ...trends, data: timeline }} lines={4}>
        {(timeline) => (
          <TimeChart
            label="Events over time"
            timeline={timeline}
            shape="bars"
            height={104}
            onSelect={(range) => update({ tab: "events", ...rangeText(range) })}
          />
        )}
      </Loaded>
    </div>
  );
}
