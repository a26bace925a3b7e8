import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { HeartPulse } from "lucide-react";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { counted } from "../ui/text";
import { serverLink } from "./link";

/** The server's latest report, which costs it nothing to give. */
export const healthQuery = { ...read("/server/health", {}), refetchInterval: 60_000 };

/** Leads operators to the server's pages, with a dot while something is wrong. */
export function HealthMark() {
  const { state, findings = [] } = useQuery(healthQuery).data ?? {};
  const label = findings.length > 0 ? `Server health: ${counted(findings.length, "finding")}` : "Server health";
  return (
    <Link
      {...serverLink(useProject().id, "health")}
      className="button quiet square health-mark"
      data-health={state}
      aria-label={label}
      title={label}
    >
      <HeartPulse />
    </Link>
  );
}
