import { queryClient, read } from "../api/queries";
import type { Subject } from "../explore/subject";
import { suggesterOf } from "../explore/suggestions";
import type { Suggester } from "../search/completion";
import { errors } from "./signal";

const states = ["regressed", "unhandled", "assigned", "unassigned"];

const matching = (texts: string[], part: string) =>
  texts.filter((text) => text.toLowerCase().includes(part.toLowerCase())).map((text) => ({ text }));

/** Suggests the fields of events, after those that only issues have. */
export function issueSuggester(select: Subject["select"]): Suggester {
  const ofEvents = suggesterOf({ signal: errors, select });
  const people = async () => {
    const query = read("/projects/{project}/issues/assignees", { project: select("").project });
    return ["me", "none", ...(await queryClient.fetchQuery(query)).rows.map(({ email }) => email)];
  };
  return {
    key: ["issues", ofEvents.key],
    searched: "issues",
    async fields(contains) {
      const found = await ofEvents.fields(contains);
      return { ...found, rows: [...matching(["is", "assigned"], contains), ...found.rows] };
    },
    async values(field, contains) {
      // The rest of the search narrows nothing, since it may speak of issues.
      if (field !== "is" && field !== "assigned") return ofEvents.values(field, contains, "");
      return { rows: matching(field === "is" ? states : await people(), contains), truncated: false };
    },
  };
}
