import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { Plus, Upload } from "lucide-react";
import { useRef, useState } from "react";
import { api } from "../api/client";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { useCarried } from "../shell/carried";
import { Moment } from "../time/Moment";
import { Button } from "../ui/Button";
import { useFormDialog } from "../ui/Dialog";
import { Checkbox, Field, TextArea } from "../ui/Form";
import { useKeys, useLinkKeys, useTitle } from "../ui/hooks";
import { Page } from "../ui/Page";
import { Loaded } from "../ui/States";
import { Table } from "../ui/Table";
import { parseFile } from "./files";
import { dashboardLink } from "./links";
import "./list.css";

export function DashboardsPage() {
  const { id: project, role } = useProject();
  const carried = useCarried();
  const navigate = useNavigate();
  const own = useQuery(read("/projects/{project}/dashboards", { project }));
  const builtIn = useQuery(read("/projects/{project}/dashboards/built-in", { project }));
  const [dialog, openDialog] = useFormDialog();
  const [typed, setTyped] = useState("");
  const finder = useRef<HTMLInputElement>(null);
  useTitle("Dashboards");
  useLinkKeys(".dashboard-link");
  useKeys({ "/": () => finder.current?.focus() });
  const matches = ({ name, description = "" }: { name: string; description?: string }) =>
    `${name}\n${description}`.toLowerCase().includes(typed.trim().toLowerCase());

  const open = ({ id }: { id: number }) => navigate(dashboardLink(project, id, carried));
  const create = () =>
    openDialog({
      title: "New dashboard",
      submit: "Create",
      children: <Field label="Name" name="name" required maxLength={200} />,
      onSubmit: async ({ name = "" }) => open(await api.post("/projects/{project}/dashboards", { project }, { name })),
    });
  const importFile = () =>
    openDialog({
      title: "Import a dashboard",
      submit: "Import",
      children: <ImportFields />,
      async onSubmit({ json = "", name, replace }) {
        const parsed = parseFile(json);
        const draft = { ...parsed, name: name?.trim() || parsed.name, version: undefined };
        const namesake = replace ? own.data?.rows.find(({ name }) => name === draft.name) : undefined;
        await open(
          namesake
            ? await api.put("/projects/{project}/dashboards/{id}", { project, id: namesake.id }, draft)
            : await api.post("/projects/{project}/dashboards", { project }, draft),
        );
      },
    });

  const link = (key: number | string, name: string) => (
    <Link className="dashboard-link row-target" {...dashboardLink(project, key, carried)}>
      {name}
    </Link>
  );
  return (
    <Page>
      <div className="row wrap dashboards-head">
        <h1>Dashboards</h1>
        <input
          ref={finder}
          type="search"
          aria-label="Find a dashboard"
          placeholder="Find a dashboard"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        {role !== "viewer" && (
          <>
            <Button icon={Upload} onClick={importFile}>
              Import
            </Button>
            <Button icon={Plus} look="primary" onClick={create}>
              New dashboard
            </Button>
          </>
        )}
      </div>
      <div className="card dashboards-list">
        <Loaded query={own}>
          {({ rows }) => (
            <Table
              label="Dashboards"
              rows={rows.filter(matches)}
              rowKey={({ id }) => id}
              empty={
                rows.length > 0
                  ? "None matches."
                  : "This project has no dashboards of its own yet. Start afresh, or copy a built-in one."
              }
              columns={[
                {
                  title: "Name",
                  kind: "wide",
                  cell: ({ id, name, description }) => (
                    <>
                      {link(id, name)}
                      {description && <p className="muted">{description}</p>}
                    </>
                  ),
                },
                { title: "Panels", kind: "number", cell: ({ panels }) => panels },
                { title: "Saved by", cell: ({ author }) => <span className="nowrap">{author}</span> },
                { title: "Saved", cell: ({ updated }) => <Moment time={updated} /> },
              ]}
            />
          )}
        </Loaded>
      </div>
      <section className="stack" aria-label="Built in">
        <h2>Built in</h2>
        <Loaded query={builtIn}>
          {({ rows }) => (
            <ul className="built-in-list">
              {rows.filter(matches).map(({ key, name, description }) => (
                <li key={key} className="card padded">
                  {link(key, name)}
                  <p className="muted">{description}</p>
                </li>
              ))}
            </ul>
          )}
        </Loaded>
      </section>
      {dialog}
    </Page>
  );
}

function ImportFields() {
  const [json, setJson] = useState("");
  return (
    <>
      <Field
        label="File"
        type="file"
        accept=".json,application/json"
        className="file-input"
        onChange={async ({ target }) => setJson((await target.files?.[0]?.text()) ?? "")}
      />
      <TextArea
        label="Or its JSON"
        name="json"
        className="mono"
        required
        rows={8}
        spellCheck={false}
        value={json}
        onChange={({ target }) => setJson(target.value)}
      />
      <Field label="Name" name="name" maxLength={200} hint="Leave it empty to keep the one in the file." />
      <Checkbox name="replace">Replace a dashboard of the same name</Checkbox>
    </>
  );
}
