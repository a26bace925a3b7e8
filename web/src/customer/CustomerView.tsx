import "./view.css";
import "./figures.css";
import "./events.css";
import { useQuery } from "@tanstack/react-query";
import { WifiOff } from "lucide-react";
import type { ReactNode } from "react";
import { brandColors } from "./colors";
import { Feed } from "./Feed";
import { Health } from "./Health";
import { Notifications } from "./Notifications";
import { Awaited } from "./parts";
import { readSession } from "./reads";
import type { CustomerEvent, Source } from "./source";
import { Trends } from "./Trends";
import { whenText } from "./words";

interface Props {
  source: Source;
  /** What an operator can do with an event. */
  eventActions?: (event: CustomerEvent) => ReactNode;
}

/** A customer's activity, the same for them and for an operator who looks on. */
export function CustomerView({ source, eventActions }: Props) {
  const session = useQuery(readSession(source));
  if (!session.data) {
    return (
      <div className="ca-theme ca-card">
        <Awaited query={session} />
      </div>
    );
  }
  const { brand, customer, environment, debug_until } = session.data;
  // A renewed token may be another customer's, if the visitor has switched accounts.
  const theirs = { ...source, key: JSON.stringify([source.key, customer, environment]) };
  return (
    <div className="ca-theme ca-view" style={brandColors(brand.color)} key={theirs.key}>
      {session.isError && (
        <p className="ca-notice" data-tone="caution" role="alert">
          <WifiOff />
          <span>
            <strong>The connection is lost.</strong> This page was last updated{" "}
            {whenText(new Date(session.dataUpdatedAt).toISOString())}, and will catch up by itself.
          </span>
        </p>
      )}
      <Notifications source={theirs} />
      <Health source={theirs} />
      <Trends source={theirs} />
      <Feed source={theirs} debugUntil={debug_until} rereadSession={session.refetch} eventActions={eventActions} />
    </div>
  );
}
