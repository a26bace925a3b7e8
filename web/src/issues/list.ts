import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { useSearch } from "@tanstack/react-router";
import { api } from "../api/client";
import { afterWrite } from "../api/queries";
import { useProject } from "../api/session";
import { type Subject, useSubject } from "../explore/subject";
import { keyOf } from "../ui/text";

export const statuses = { unresolved: "Unresolved", resolved: "Resolved", ignored: "Ignored", all: "All" };

export const sorts = { "-last_seen": "Last seen", "-first_seen": "Age", "-count": "Events", "-users": "Users" };

// An issue needs attention for far longer than a log line does.
const defaultFrom = "now-14d";
const pageSize = 50;

type ListState = Partial<Record<"q" | "env" | "from" | "to" | "status" | "sort" | "trend", string>>;

export type List = ReturnType<typeof useList>;

/** The issues that the address asks for, a page at a time. */
export function useList() {
  const address: ListState = useSearch({ strict: false });
  const pinned = useSubject<ListState>({ from: defaultFrom, ...address, ...{ live: undefined } });
  const subject: Subject<ListState> = {
    ...pinned,
    refresh() {
      pinned.refresh();
      afterWrite();
    },
  };
  const [status, sort] = [keyOf(statuses, address.status) ?? "unresolved", keyOf(sorts, address.sort) ?? "-last_seen"];
  const { from, to } = subject.isRangeUnreadable ? { from: "now-1h", to: undefined } : subject.state;
  // The range stays relative, so that coming back from an issue finds the list as it was left.
  const params = {
    ...{ project: useProject().id, q: subject.q, environment: address.env, from, to, sort, limit: pageSize },
    status: status === "all" ? undefined : status,
  };
  const query = useInfiniteQuery({
    queryKey: ["settings", "issues", params],
    queryFn: ({ pageParam: cursor, signal }) => api.get("/projects/{project}/issues", { ...params, cursor }, signal),
    initialPageParam: "",
    getNextPageParam: (page) => page.next_cursor,
    placeholderData: keepPreviousData,
    // Rows must not move under someone who is about to act on one.
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
  });
  return { subject, status, sort, query, question: JSON.stringify(params) };
}
