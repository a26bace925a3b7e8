import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Plus } from "lucide-react";
import { api, type RowOf } from "../../api/client";
import { read } from "../../api/queries";
import { useProject, useSession } from "../../api/session";
import { Button } from "../../ui/Button";
import { useFormDialog } from "../../ui/Dialog";
import { Checkbox, Field, Select } from "../../ui/Form";
import { RowActions } from "../../ui/RowActions";
import { Section } from "../../ui/Section";
import { Loaded, Note } from "../../ui/States";
import { Table } from "../../ui/Table";
import { sentence } from "../../ui/text";

type Provider = RowOf<"/projects/{project}/llm/providers">;

const kinds = { openai: "OpenAI, or compatible", anthropic: "Anthropic", gemini: "Gemini" };

export function Providers() {
  const [{ id: project, role }, { public_url }] = [useProject(), useSession()];
  const providers = useQuery(read("/projects/{project}/llm/providers", { project }));
  const [dialog, openDialog] = useFormDialog();

  const askToSave = (old?: Provider) =>
    openDialog({
      title: old ? `Edit “${old.name}”` : "New provider",
      submit: "Save",
      children: <ProviderFields old={old} />,
      async onSubmit({ name = "", kind, base_url, api_key, forget }) {
        if (!old && providers.data?.rows.some((other) => other.name === name.trim().toLowerCase()))
          throw new Error("there is a provider of that name already; edit that one");
        const change = { kind: kind as Provider["kind"], base_url, api_key: api_key || (forget ? "" : undefined) };
        await api.put("/projects/{project}/llm/providers/{name}", { project, name: name.trim() }, change);
      },
    });
  const askToDelete = ({ name }: Provider) =>
    openDialog({
      title: `Delete “${name}”?`,
      submit: "Delete",
      danger: true,
      children: <p>Its stored key is deleted too. Calls that rely on either are refused from now on.</p>,
      onSubmit: () => api.delete("/projects/{project}/llm/providers/{name}", { project, name }),
    });
  const lead = (
    <>
      A call to <code>{public_url}/llm/NAME/…</code> goes to the provider of that name, and is recorded. The names{" "}
      <code>openai</code>, <code>anthropic</code> and <code>gemini</code> need no set-up for callers who pass their own
      key.
    </>
  );
  const add = role === "admin" && (
    <Button icon={Plus} onClick={() => askToSave()}>
      New provider
    </Button>
  );
  return (
    <>
      <Section title="LLM providers" lead={lead} action={add}>
        <Loaded query={providers}>
          {({ rows }) => (
            <Table
              label="Providers"
              rows={rows}
              rowKey={({ name }) => name}
              empty="None is saved. Add one to keep its key on the server, or to reach another address."
              columns={[
                { title: "Name", cell: ({ name }) => <code>{name}</code> },
                { title: "Kind", cell: ({ kind }) => kinds[kind] },
                { title: "Address", cell: ({ base_url }) => <code>{base_url}</code> },
                { title: "API key", cell: (provider) => <KeyState {...provider} /> },
                role === "admin" && {
                  title: "Actions",
                  kind: "buttons",
                  cell: (row) => (
                    <RowActions name={row.name} onEdit={() => askToSave(row)} onDelete={() => askToDelete(row)} />
                  ),
                },
              ]}
            />
          )}
        </Loaded>
        {dialog}
      </Section>
      <Note>
        To use a stored key, a caller gives an ingest key in its place. That{" "}
        <Link to="/projects/$project/settings/$section" params={{ project: String(project), section: "keys" }}>
          ingest key
        </Link>{" "}
        needs the right to spend, which only an admin can give.
      </Note>
    </>
  );
}

function KeyState({ has_api_key, problem }: Provider) {
  if (problem) return <span className="failing">{sentence(problem)}</span>;
  return has_api_key ? <span className="badge good">Stored</span> : <span className="muted">None</span>;
}

function ProviderFields({ old }: { old?: Provider }) {
  return (
    <>
      <Field
        label="Name"
        name="name"
        required
        defaultValue={old?.name}
        readOnly={Boolean(old)}
        placeholder="openai"
        hint="It is the part of the address after /llm/."
      />
      <Select label="Kind" name="kind" options={kinds} defaultValue={old?.kind} />
      <Field
        label="Base URL"
        name="base_url"
        defaultValue={old?.base_url}
        placeholder="https://api.groq.com/openai"
        hint="Leave it empty for the kind's official address. The caller's path, such as /v1/chat/completions, is added to it."
      />
      <Field
        label="API key"
        name="api_key"
        type="password"
        autoComplete="new-password"
        placeholder={old?.has_api_key ? "Stored; leave it empty to keep it" : undefined}
        hint="It is stored encrypted, and never shown again. Leave it out if callers pass their own, or the server needs none."
      />
      {old?.has_api_key && <Checkbox name="forget">Remove the stored key</Checkbox>}
    </>
  );
}
