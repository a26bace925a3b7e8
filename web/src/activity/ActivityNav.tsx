import { Link } from "@tanstack/react-router";
import { useTargets } from "./links";
import "./activity.css";

export function ActivityNav() {
  const targets = useTargets();
  return (
    <nav className="tab-bar page-tabs activity-nav" aria-label="Customer activity">
      <Link {...targets.customers()} activeOptions={{ includeSearch: false }}>
        By trouble
      </Link>
      <Link {...targets.events()} activeOptions={{ includeSearch: false }}>
        All events
      </Link>
      <Link {...targets.settings()} className="button quiet push">
        Page settings
      </Link>
    </nav>
  );
}
