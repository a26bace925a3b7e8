import { useQuery } from "@tanstack/react-query";
import { api, type Reply } from "../api/client";
import { read } from "../api/queries";
import { useOrganisation, useProject } from "../api/session";
import { useFormDialog } from "../ui/Dialog";
import { Checkbox, Field, Form } from "../ui/Form";
import { Section } from "../ui/Section";
import { Loaded } from "../ui/States";
import { toast } from "../ui/Toast";
import { counted } from "../ui/text";

export function ProjectSettings() {
  const { id: project, name, role } = useProject();
  const rename = async ({ name = "" }) => {
    await api.patch("/projects/{project}", { project }, { name });
    toast("Saved");
  };
  return (
    <>
      <Section title="Project" lead={`The API and the command line know it as project ${project}.`} padded>
        <Form submit={role === "admin" ? "Save" : undefined} onSubmit={rename}>
          <Field label="Name" name="name" required defaultValue={name} disabled={role !== "admin"} />
        </Form>
      </Section>
      <Retention />
      <Limits />
    </>
  );
}

const retentionFields = [
  { name: "logs_days", kept: "logs" },
  { name: "spans_days", kept: "spans" },
  { name: "metrics_days", kept: "metrics" },
  { name: "errors_days", kept: "errors", hint: "The events of issues, with their stacks." },
  { name: "rollups_days", kept: "service figures", hint: "Rates, errors and latencies, which can outlive the spans." },
  { name: "llm_days", kept: "LLM calls", hint: "Their tokens, costs and tags." },
  { name: "llm_bodies_days", kept: "LLM bodies", hint: "Their requests and responses." },
  { name: "activity_days", kept: "customer activity", hint: "Customers see at most the last 30 days of it." },
] as const;

type Days = Reply<"get", "/projects/{project}/retention">;

const listed = new Intl.ListFormat("en-GB");

function Retention() {
  const { id: project, role } = useProject();
  const retention = useQuery(read("/projects/{project}/retention", { project }));
  const [dialog, openDialog] = useFormDialog();
  const save = async (days: Days) => {
    await api.put("/projects/{project}/retention", { project }, days);
    toast("Saved");
  };
  const submit = (current: Days, values: Partial<Record<string, string>>) => {
    const days: Days = {
      ...Object.fromEntries(retentionFields.map(({ name }) => [name, Number(values[name])])),
      discard_llm_bodies: !values.bodies,
    };
    const shortened = retentionFields.filter(({ name }) => (days[name] ?? 0) < (current[name] ?? 0));
    if (shortened.length === 0) return save(days);
    const lost = listed.format(shortened.map(({ kept }) => kept));
    openDialog({
      title: `Keep ${listed.format(shortened.map(({ name, kept }) => `${kept} for only ${counted(days[name] ?? 0, "day")}`))}?`,
      submit: `Delete older ${lost}`,
      danger: true,
      children: <p>Older {lost} disappear at once and are then deleted for good.</p>,
      onSubmit: () => save(days),
    });
  };
  return (
    <Section title="Retention" lead="How long records are kept." padded>
      <Loaded query={retention}>
        {(current) => (
          <Form submit={role === "admin" ? "Save" : undefined} onSubmit={(values) => submit(current, values)}>
            <div className="field-grid">
              {retentionFields.map(({ kept, ...field }) => (
                <Field
                  key={field.name}
                  {...field}
                  label={`Days of ${kept}`}
                  type="number"
                  min={1}
                  max={36_500}
                  required
                  defaultValue={current[field.name]}
                  disabled={role !== "admin"}
                />
              ))}
            </div>
            <Checkbox name="bodies" defaultChecked={!current.discard_llm_bodies} disabled={role !== "admin"}>
              Record the requests and responses of new LLM calls. Viewers never see them.
            </Checkbox>
          </Form>
        )}
      </Loaded>
      {dialog}
    </Section>
  );
}

const limitFields = [
  { name: "ingest_bytes_per_second", label: "Bytes accepted a second", hint: "0 is no limit.", min: 0 },
  {
    name: "spool_share_percent",
    label: "Share of the spool, in percent",
    hint: "What may wait on disk for ClickHouse.",
    min: 1,
    max: 100,
  },
  {
    name: "active_series",
    label: "Active series of metrics",
    hint: "Past this, new series are refused and known ones go on.",
    min: 1,
  },
  { name: "concurrent_reads", label: "Reads at once", hint: "Further ones wait their turn.", min: 1, max: 1000 },
  { name: "reads_per_minute", label: "Reads a minute", hint: "0 is no limit.", min: 0 },
] as const;

function Limits() {
  const project = useProject().id;
  const mayEdit = useOrganisation().role === "admin";
  const limits = useQuery(read("/projects/{project}/limits", { project }));
  const save = async (values: Partial<Record<string, string>>) => {
    await api.put(
      "/projects/{project}/limits",
      { project },
      Object.fromEntries(limitFields.map(({ name }) => [name, Number(values[name])])),
    );
    toast("Saved");
  };
  return (
    <Section title="Limits" lead="They keep a flood in this project from slowing the others." padded>
      <Loaded query={limits}>
        {(current) => (
          <Form submit={mayEdit ? "Save" : undefined} onSubmit={save}>
            <div className="field-grid">
              {limitFields.map((field) => (
                <Field
                  key={field.name}
                  {...field}
                  type="number"
                  required
                  defaultValue={current[field.name]}
                  disabled={!mayEdit}
                />
              ))}
            </div>
          </Form>
        )}
      </Loaded>
    </Section>
  );
}
