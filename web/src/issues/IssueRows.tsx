import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import type { CSSProperties } from "react";
import { readEvents } from "../api/queries";
import { useProject } from "../api/session";
import { Sparkline } from "../charts/Sparkline";
import { total } from "../charts/series";
import { levelColour } from "../logs/levels";
import { useCarried } from "../shell/carried";
import { ageText, exactTimeText, zonePreference } from "../time/format";
import { durationText, type Range, rangeText, stepFor } from "../time/range";
import { counted, countText, shortText } from "../ui/text";
import { type Issue, issuePath, titleParts } from "./issue";
import { Marks } from "./Marks";
import { noteOpened, rowLinkId } from "./useCursor";
import type { Selection } from "./useSelection";

const bars = 30;

/** One page of the list. Its trends come from the events, so they follow when they are ready. */
export function IssueRows({
  issues,
  selection,
  trendRange,
}: {
  issues: Issue[];
  selection: Selection;
  trendRange: Range;
}) {
  const trends = useQuery({
    ...readEvents("/projects/{project}/issues/trends", {
      project: useProject().id,
      ids: issues.map(({ id }) => id),
      environment: useCarried().env,
      ...rangeText(trendRange),
      step: durationText(stepFor(trendRange, bars)),
    }),
    enabled: issues.length > 0,
  });
  const counts = new Map(trends.data?.rows.map(({ id, counts }) => [id, counts]));
  return (
    <tbody>
      {issues.map((issue) => (
        <Row key={issue.id} issue={issue} selection={selection} trend={trends.error ?? counts.get(issue.id)} />
      ))}
    </tbody>
  );
}

function Row({ issue, selection, trend }: { issue: Issue; selection: Selection; trend?: number[] | Error }) {
  const { id, level, service, culprit, count, users, assignee } = issue;
  const [name, detail] = titleParts(issue);
  const params = { project: String(useProject().id), issue: String(id) };
  const isTicked = selection.isTicked(issue);
  return (
    <tr
      aria-current={selection.current === issue || undefined}
      className={isTicked ? "ticked" : undefined}
      style={{ "--level": levelColour(level) } as CSSProperties}
    >
      {selection.mayTick && (
        <td className="tick-box">
          <label>
            <input
              type="checkbox"
              aria-label={`Select #${id}`}
              checked={isTicked}
              onChange={({ nativeEvent }) => selection.toggle(issue, (nativeEvent as MouseEvent).shiftKey)}
            />
          </label>
        </td>
      )}
      <td className="about">
        <Link
          id={rowLinkId(id)}
          to={issuePath}
          params={params}
          search={useCarried()}
          title={issue.title}
          onClick={() => noteOpened(issue)}
          onFocus={({ target }) => target.matches(":focus-visible") && selection.pointAt(issue)}
        >
          <span className="ellipsis">
            <b>{name}</b> {detail}
          </span>
          <span className="row issue-line">
            <Marks issue={issue} />
            <span className="unseen">{level}</span>
            {service && <span className="ellipsis issue-service">{service}</span>}
            <span className="ellipsis mono">{culprit}</span>
          </span>
        </Link>
      </td>
      <td className="number" data-title="Seen">
        <Age time={issue.last_seen} suffix=" ago" />
      </td>
      <td className="number" data-title="Age">
        <Age time={issue.first_seen} />
      </td>
      <td className="issue-trend">
        {trend instanceof Error ? (
          <small title={trend.message}>Unavailable</small>
        ) : (
          trend && <Sparkline label={counted(total(trend), "event")} values={trend} colour="var(--series-9)" />
        )}
      </td>
      <td className="number figure" data-title="Events" title={countText(count)}>
        {shortText(count)}
      </td>
      <td className="number figure" data-title="Users" title={countText(users)}>
        {users > 0 ? shortText(users) : <span className="muted">0</span>}
      </td>
      <td className="assignee ellipsis">{assignee?.name}</td>
    </tr>
  );
}

function Age({ time, suffix = "" }: { time: string; suffix?: string }) {
  return (
    <time dateTime={time} title={exactTimeText(time, zonePreference.use())}>
      {ageText(time) + suffix}
    </time>
  );
}
