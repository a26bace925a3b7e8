import { useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { read } from "../api/queries";
import { useOrganisation, useProject } from "../api/session";
import { DeleteProject } from "../erasure/DeleteProject";
import { Field, Form } from "../ui/Form";
import { Section } from "../ui/Section";
import { Loaded } from "../ui/States";
import { toast } from "../ui/Toast";

export function ProjectSettings() {
  const { id: project, name, role } = useProject();
  const runsOrganisation = useOrganisation().role === "admin";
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
      <Limits />
      {runsOrganisation && <DeleteProject />}
    </>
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
