import { Link, useNavigate, useSearch } from "@tanstack/react-router";
import { useProject, useSession } from "../api/session";
import { explorerPaths } from "../shell/carried";
import { NotFound } from "../shell/DeadEnds";
import { Moment } from "../time/Moment";
import { useTitle } from "../ui/hooks";
import { Page } from "../ui/Page";
import { Section } from "../ui/Section";
import { Segments } from "../ui/Segments";
import { Loaded, Note } from "../ui/States";
import { type Column, Table } from "../ui/Table";
import { bytesText, capitalised, countText, keyOf } from "../ui/text";
import { FirstSteps } from "./FirstSteps";
import { type IntakeCount, intakeDays, sumBy, useIntake } from "./intake";

const signals = {
  logs: "Logs",
  spans: "Traces",
  metrics: "Metrics",
  errors: "Errors",
  llm: "LLM calls",
  activity: "Activity",
};

export function SetupPage() {
  const project = useProject();
  const { public_url, grpc_address, projects } = useSession();
  const own = projects.find(({ demo }) => !demo);
  const navigate = useNavigate();
  const { send } = useSearch({ strict: false });
  const signal = keyOf(signals, send) ?? "logs";
  useTitle("Set-up", project.name);
  if (project.services) return <NotFound />;
  return (
    <Page>
      <div>
        <h1>Send data to {project.name}</h1>
        <p className="muted addresses">
          OTLP and JSON over HTTP go to <code>{public_url}</code>
          {grpc_address && (
            <>
              , and OTLP over gRPC to <code>{grpc_address}</code>
            </>
          )}
          .
        </p>
      </div>
      {project.demo && own && (
        <Note>
          This is the demo's project. Send your own data to{" "}
          <Link to="/projects/$project/setup" params={{ project: String(own.id) }}>
            {own.name}
          </Link>
          .
        </Note>
      )}
      <FirstSteps
        signal={signal}
        title={signals[signal]}
        action={
          <Segments
            label="What to send"
            value={signal}
            options={signals}
            onChange={(send) => navigate({ to: ".", search: { send } })}
          />
        }
        onShow={() =>
          navigate({
            to: explorerPaths[signal === "errors" ? "issues" : signal],
            params: { project: String(project.id) },
          })
        }
      />
      <Intake />
    </Page>
  );
}

// A rotated key shares its name with the one that replaced it.
const keyName = ({ key_id, key_name }: IntakeCount) =>
  key_id === 0 ? (
    "No key"
  ) : (
    <>
      {key_name} <small>#{key_id}</small>
    </>
  );

const keyAndCount: Column<IntakeCount>[] = [
  { title: "Key", cell: keyName },
  { title: "Signal", cell: ({ signal }) => signal },
  { title: "Records", kind: "number", cell: ({ records }) => countText(records) },
  { title: "Latest", kind: "number", cell: ({ last }) => <Moment time={last} /> },
];

function Intake() {
  const intake = useIntake();
  const sums = (rows: IntakeCount[], outcome: IntakeCount["outcome"]) =>
    sumBy(
      rows.filter((count) => count.outcome === outcome),
      sumKey,
    );
  const dropped = sums(intake.data?.rows ?? [], "dropped");
  return (
    <>
      <Section title="What each key sent" lead={`Accepted in the last ${intakeDays} days.`}>
        <Loaded query={intake}>
          {({ rows }) => (
            <Table
              label="Accepted"
              rows={sums(rows, "accepted")}
              rowKey={sumKey}
              empty="Nothing yet."
              columns={[
                { title: "Key", cell: keyName },
                { title: "Signal", cell: ({ signal }) => signal },
                { title: "Records", kind: "number", cell: ({ records }) => countText(records) },
                { title: "Size", kind: "number", cell: ({ bytes = 0 }) => bytesText(bytes) },
                { title: "Latest", kind: "number", cell: ({ last }) => <Moment time={last} /> },
              ]}
            />
          )}
        </Loaded>
      </Section>
      {dropped.length > 0 && (
        <Section title="What was left out" lead="Dropped by the pipeline, or not kept, such as exemplars.">
          <Table
            label="Left out"
            rows={dropped}
            rowKey={sumKey}
            columns={[
              { title: "Why", cell: ({ reason = "" }) => capitalised(reason.replaceAll("_", " ")) },
              ...keyAndCount,
            ]}
          />
        </Section>
      )}
      <Section
        title="What was refused"
        lead="Each reason, with its latest cause. A request with an unknown key belongs to no project, so it is not here."
      >
        <Loaded query={intake}>
          {({ rows }) => (
            <Table
              label="Refused"
              rows={sums(rows, "refused")}
              rowKey={sumKey}
              empty="Nothing was refused."
              columns={[
                {
                  title: "Why",
                  cell: ({ reason = "", example }) => (
                    <>
                      <div>{capitalised(reason.replaceAll("_", " "))}</div>
                      <small>{example}</small>
                    </>
                  ),
                },
                ...keyAndCount,
              ]}
            />
          )}
        </Loaded>
      </Section>
    </>
  );
}

const sumKey = ({ key_id, signal, reason }: IntakeCount) => `${key_id}/${signal}/${reason}`;
