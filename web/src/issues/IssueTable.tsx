import { ArrowDown } from "lucide-react";
import { useProject } from "../api/session";
import { spanText, zonePreference } from "../time/format";
import { day } from "../time/range";
import { Button } from "../ui/Button";
import { ErrorNote } from "../ui/States";
import { counted } from "../ui/text";
import { Assign, MergeIssues, StatusActions } from "./Actions";
import { IssueRows } from "./IssueRows";
import type { Issue } from "./issue";
import { type List, sorts } from "./list";
import { type Selection, useSelection } from "./useSelection";
import { useTriage } from "./useTriage";

export function IssueTable({ list, pages }: { list: List; pages: Issue[][] }) {
  const { subject, query } = list;
  // An issue that moves between the reads of two pages is in both.
  const issues = [...new Map(pages.flat().map((issue) => [issue.id, issue])).values()];
  const listed = new Set(issues);
  const selection = useSelection(issues, useProject().role !== "viewer");
  const triage = useTriage(selection.untick);
  const { targets, ticked } = selection;

  const { range, state } = subject;
  const isLastDay = state.trend !== "range" && range.to - range.from > day;
  const trendRange = isLastDay ? { from: range.to - day, to: range.to } : range;
  return (
    <>
      {triage.error && <ErrorNote error={triage.error} />}
      <div className="scroll issue-list">
        <table className="issue-table" aria-label="Issues">
          <Headings list={list} selection={selection} count={issues.length} isLastDay={isLastDay} />
          {pages.map((rows, page) => (
            <IssueRows
              // biome-ignore lint/suspicious/noArrayIndexKey: pages are only ever added
              key={page}
              issues={rows.filter((issue) => listed.has(issue))}
              {...{ selection, trendRange }}
            />
          ))}
        </table>
        <div className="issues-footer">
          {query.error && <ErrorNote error={query.error} />}
          {query.hasNextPage ? (
            <Button aria-busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage({ cancelRefetch: false })}>
              Show more
            </Button>
          ) : (
            `That is all: ${counted(issues.length, "issue")}.`
          )}
        </div>
      </div>
      {selection.mayTick && targets.length > 0 && (
        <section className="row floating bulk" aria-label="Actions">
          <b className="nowrap">{ticked.length > 0 ? `${ticked.length} selected` : `#${targets[0]?.id}`}</b>
          <StatusActions issues={targets} triage={triage} />
          <Assign issues={targets} triage={triage} />
          <MergeIssues issues={targets} onMerged={selection.clear} />
        </section>
      )}
    </>
  );
}

function Headings(props: { list: List; selection: Selection; count: number; isLastDay: boolean }) {
  const { list, selection, count, isLastDay } = props;
  const { update, range } = list.subject;
  const zone = zonePreference.use();
  const sorting = (sort: keyof typeof sorts, title?: string) => (
    <th scope="col" className="number" aria-sort={sort === list.sort ? "descending" : undefined}>
      <button type="button" title={title} onClick={() => update({ sort: sort === "-last_seen" ? undefined : sort })}>
        {sort === list.sort && <ArrowDown />}
        {sorts[sort]}
      </button>
    </th>
  );
  const tickedCount = selection.ticked.length;
  return (
    <thead>
      <tr>
        {selection.mayTick && (
          <th scope="col" className="tick-box">
            <label>
              <input
                type="checkbox"
                aria-label="Select all"
                checked={tickedCount === count}
                ref={(box) => {
                  if (box) box.indeterminate = tickedCount > 0 && tickedCount < count;
                }}
                onChange={selection.toggleAll}
              />
            </label>
          </th>
        )}
        <th scope="col" className="about">
          Issue
        </th>
        {sorting("-last_seen")}
        {sorting("-first_seen", "Since it was first seen")}
        <th scope="col" className="issue-trend">
          {range.to - range.from > day ? (
            <button
              type="button"
              title={isLastDay ? `Show all of ${spanText(range, zone)}` : "Show only the last 24 hours"}
              onClick={() => update({ trend: isLastDay ? "range" : undefined }, true)}
            >
              Trend <span className="link">{isLastDay ? "24 hours" : "whole range"}</span>
            </button>
          ) : (
            "Trend"
          )}
        </th>
        {sorting("-count", "Since it was first seen, in all environments")}
        {sorting("-users", "Since it was first seen, in all environments")}
        <th scope="col" className="assignee">
          Assignee
        </th>
      </tr>
    </thead>
  );
}
