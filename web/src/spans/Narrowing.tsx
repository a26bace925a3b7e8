import { useExplorer } from "../explore/explorer";
import { allOf, hasClause, withoutClause } from "../search/edit";
import { Segments } from "../ui/Segments";

const clauses = { requests: "category:request", roots: "-parent_span_id:*" };

/** A quick way to the spans that start a service's work, or a whole trace. It only edits the search. */
export function Narrowing() {
  const { q, search } = useExplorer();
  const chosen = (["roots", "requests"] as const).find((name) => hasClause(q, clauses[name])) ?? "all";
  const rest = Object.values(clauses).reduce(withoutClause, q);
  return (
    <Segments
      label="Which spans"
      value={chosen}
      options={{ all: "All", requests: "Requests", roots: "Roots" }}
      onChange={(name) => search(name === "all" ? rest : allOf(rest, clauses[name]), { row: undefined })}
    />
  );
}
