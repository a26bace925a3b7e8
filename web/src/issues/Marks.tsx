import { type Issue, isNew } from "./issue";

/** What stands out about an issue. */
export function Marks({ issue }: { issue: Issue }) {
  const { status, regressed, unhandled, resolved_in } = issue;
  return (
    <>
      {status === "resolved" && (
        <span className="badge good">{resolved_in ? `Resolved after ${resolved_in}` : "Resolved"}</span>
      )}
      {status === "ignored" && <span className="badge">Ignored</span>}
      {regressed && <span className="badge caution">Regressed</span>}
      {status === "unresolved" && !regressed && isNew(issue) && (
        <span className="badge accent" title="First seen in the last day">
          New
        </span>
      )}
      {unhandled && <span className="badge bad">Unhandled</span>}
    </>
  );
}
