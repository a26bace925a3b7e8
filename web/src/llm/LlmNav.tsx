import { Link, useSearch } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { useProject } from "../api/session";
import { useTargets } from "./links";
import "./llm.css";

/** The way between the overview and the calls, which keeps the search. */
export function LlmNav({ tools }: { tools?: ReactNode }) {
  const [targets, { services }] = [useTargets(), useProject()];
  const { q } = useSearch({ strict: false });
  return (
    <nav className="tab-bar page-tabs" aria-label="LLM">
      <Link {...targets.overview({ q })} activeOptions={{ exact: true, includeSearch: false }}>
        Overview
      </Link>
      <Link {...targets.calls({ q })} activeOptions={{ includeSearch: false }}>
        Calls
      </Link>
      <div className="row push">
        {tools}
        {!services && (
          <>
            <Link {...targets.settings("prices")} className="button quiet">
              Prices
            </Link>
            <Link {...targets.settings("budgets")} className="button quiet">
              Budgets
            </Link>
          </>
        )}
      </div>
    </nav>
  );
}
