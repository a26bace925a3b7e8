import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { RefreshCw } from "lucide-react";
import { api, type Reply } from "../api/client";
import { queryClient } from "../api/queries";
import { useProject } from "../api/session";
import { JobInAddress } from "../jobs/JobDialog";
import type { Query } from "../shell/address";
import { Moment } from "../time/Moment";
import { Button } from "../ui/Button";
import { Code } from "../ui/Copy";
import { useKeys } from "../ui/hooks";
import { Section } from "../ui/Section";
import { ErrorNote, Loaded } from "../ui/States";
import { Table } from "../ui/Table";
import { classes, counted } from "../ui/text";
import { Audience } from "./Audience";
import { Finding, Prose } from "./Finding";
import { healthQuery } from "./HealthMark";
import { type ServerSection, serverLink } from "./link";
import { useQuarantine } from "./Quarantine";

type Report = Reply<"get", "/server/health">;

const states = {
  ok: ["OK", "good"],
  warning: ["Warning", "caution"],
  critical: ["Critical", "bad"],
  unknown: ["Could not run", "caution"],
  skipped: ["Skipped", ""],
} as const;

export function Health() {
  const health = useQuery(healthQuery);
  const examine = useMutation({
    mutationFn: () => api.get("/server/health", { fresh: true }),
    onSuccess: (report) => queryClient.setQueryData(healthQuery.queryKey, report),
  });
  const checkNow = () => examine.isPending || examine.mutate();
  const [dialog, buttonFor] = useQuarantine();
  useKeys({ r: checkNow });
  return (
    <>
      <Loaded query={health} lines={10}>
        {(report) => (
          <>
            <section className="stack" aria-label="Findings">
              <div className="section-head">
                <div>
                  <h2>{verdictOn(report)}</h2>
                  <p>
                    The server checks itself in the background, and last did so{" "}
                    <Moment time={report.checked} otherwise="never" />.
                  </p>
                </div>
                <Button icon={RefreshCw} aria-busy={examine.isPending} onClick={checkNow}>
                  Check now
                </Button>
              </div>
              {examine.error && <ErrorNote error={examine.error} />}
              {report.findings.map(({ check, subject, severity, since, details, action, ...finding }) => (
                <Finding
                  key={`${check} ${subject}`}
                  {...finding}
                  isCritical={severity === "critical"}
                  aside={
                    <>
                      First seen <Moment time={since} />
                    </>
                  }
                >
                  {details && <Code label="the details">{details.join("\n")}</Code>}
                  {action && buttonFor(action, <Prose text={finding.summary} />)}
                  <WayOn check={check} />
                </Finding>
              ))}
            </section>
            <Checks checks={report.checks} />
          </>
        )}
      </Loaded>
      <Audience />
      {dialog}
      <JobInAddress reach={{ server: true }} />
    </>
  );
}

function verdictOn({ findings, checks, checked }: Report): string {
  const unknown = checks.filter(({ state }) => state === "unknown").length;
  if (findings.length > 0) return `${counted(findings.length, "thing")} to look at`;
  if (!checked) return "Not checked yet";
  return unknown > 0 ? `Nothing was found, but ${counted(unknown, "check")} could not run` : "All is well";
}

function Checks({ checks }: Pick<Report, "checks">) {
  return (
    <Section title="Checks">
      <div className="checks">
        <Table
          label="Checks"
          rows={checks}
          rowKey={({ name }) => name}
          empty="None has run yet."
          columns={[
            { title: "Check", cell: ({ title }) => title },
            {
              title: "State",
              cell: ({ state }) => <span className={classes("badge", states[state][1])}>{states[state][0]}</span>,
            },
            { title: "What it saw", kind: "wide", cell: ({ note }) => note && <Prose text={note} /> },
          ]}
        />
      </div>
    </Section>
  );
}

const waysOn: Partial<Record<string, { text: string; section: ServerSection; search?: Query }>> = {
  jobs: { text: "Show the failed jobs", section: "jobs", search: { state: "failed" } },
  disk: { text: "Show what takes the room", section: "usage" },
  "clickhouse-disks": { text: "Show what takes the room", section: "usage" },
  s3: { text: "Show the storage", section: "storage" },
  backups: { text: "Show the backups", section: "backups" },
};

function WayOn({ check }: { check: string }) {
  const [project, way] = [useProject().id, waysOn[check]];
  return (
    way && (
      <p>
        <Link {...serverLink(project, way.section, way.search)}>{way.text}</Link>
      </p>
    )
  );
}
