import { Link } from "@tanstack/react-router";
import { ListFilter } from "lucide-react";
import { CreateAlert } from "../alerts/CreateAlert";
import { useProject } from "../api/session";
import { SavedSearches } from "../explore/SavedSearches";
import { SubjectBar, UnreadableRange } from "../explore/SubjectBar";
import { allOf, hasClause, withoutClause, withoutFields } from "../search/edit";
import { explorerPaths } from "../shell/carried";
import { Button } from "../ui/Button";
import { useTitle } from "../ui/hooks";
import { Tabs } from "../ui/Segments";
import { Loaded } from "../ui/States";
import { IssueTable } from "./IssueTable";
import { type List, statuses, useList } from "./list";
import { NoIssues } from "./NoIssues";
import { errors } from "./signal";
import { issueSuggester } from "./suggestions";

export function IssuesPage() {
  const list = useList();
  const { subject, status, query } = list;
  useTitle(subject.q, "Issues", useProject().name);
  return (
    <main className="explorer issues">
      <h1 className="unseen">Issues</h1>
      <SubjectBar
        subject={subject}
        label="Search issues"
        placeholder="Search, as in: timeout service:checkout is:unhandled"
        suggesterFor={issueSuggester}
        clears={{ search: {}, time: {} }}
        before={<SavedSearches of="issues" state={subject.state} />}
      />
      {subject.isRangeUnreadable && <UnreadableRange />}
      <Tabs
        label="Status"
        value={status}
        options={statuses}
        tools={<Tools list={list} />}
        onChange={(status) => subject.update({ status: status === "unresolved" ? undefined : status })}
      >
        <Loaded query={{ ...query, error: query.isFetchNextPageError ? null : query.error }} lines={12}>
          {({ pages }) =>
            pages.every(({ rows }) => rows.length === 0) ? (
              <NoIssues list={list} />
            ) : (
              <IssueTable key={list.question} list={list} pages={pages.map(({ rows }) => rows)} />
            )
          }
        </Loaded>
      </Tabs>
    </main>
  );
}

const shortcuts = { Mine: "assigned:me", Regressed: "is:regressed", Unhandled: "is:unhandled" };

/** A rule searches an issue's events, which know nothing of its state or its owner. */
const ruleFor = (q: string) => ({
  kind: "issue",
  on: hasClause(q, shortcuts.Regressed) ? "regressed" : undefined,
  q: allOf(withoutFields(q, "is", "assigned"), hasClause(q, shortcuts.Unhandled) ? errors.failures : undefined),
});

function Tools({ list: { subject } }: { list: List }) {
  const { q, search, state } = subject;
  const { from, to, env } = state;
  return (
    <span className="row issue-tools">
      {Object.entries(shortcuts).map(([text, clause]) => (
        <Button
          key={text}
          look="quiet"
          aria-pressed={hasClause(q, clause)}
          onClick={() => search(hasClause(q, clause) ? withoutClause(q, clause) : allOf(q, clause))}
        >
          {text}
        </Button>
      ))}
      <Link
        className="button quiet"
        to={explorerPaths.errors}
        params={{ project: String(useProject().id) }}
        search={{ from, to, env }}
      >
        <ListFilter /> <span className="not-on-phone">Explore all errors</span>
      </Link>
      <CreateAlert rule={ruleFor(subject.selection.q)} />
    </span>
  );
}
