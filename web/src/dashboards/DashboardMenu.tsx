import { useNavigate, useSearch } from "@tanstack/react-router";
import { Braces, CopyPlus, Download, Ellipsis, Settings2, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useProject } from "../api/session";
import { relativeText } from "../time/format";
import { defaultFrom, typedAgo } from "../time/range";
import { IconButton } from "../ui/Button";
import { FormDialog, useFormDialog } from "../ui/Dialog";
import { Field, Select, TextArea } from "../ui/Form";
import { Menu, MenuItem, MenuSeparator } from "../ui/Menu";
import { keyOf } from "../ui/text";
import { exportFile } from "./files";
import { dashboardLink, listLink } from "./links";
import type { Draft, Saved } from "./model";
import { intervals } from "./refresh";
import { draftOf, type Editing } from "./useEditing";
import { VariablesEditor } from "./VariablesEditor";

export function DashboardMenu({ editing, onCopy }: { editing: Editing; onCopy: () => void }) {
  const { draft, saved, change } = editing;
  const { id: project, role } = useProject();
  const navigate = useNavigate();
  const [dialog, openDialog] = useFormDialog();
  const [showsVariables, showVariables] = useState(false);

  const openSettings = () =>
    openDialog({
      title: "Dashboard settings",
      submit: "Apply",
      local: true,
      children: <Settings draft={draft} />,
      onSubmit({ name = "", description, length = "", refresh }) {
        const from = typedAgo(length);
        if (!from) throw new Error("give the time range as a number and a unit, such as 6h or 7 days");
        const interval = keyOf(intervals, refresh);
        change({
          name,
          description: description || undefined,
          from: from === defaultFrom ? undefined : from,
          refresh: interval === "off" ? undefined : interval,
        });
      },
    });
  const remove = ({ id, name }: Saved) =>
    openDialog({
      title: `Delete “${name}”?`,
      submit: "Delete",
      danger: true,
      children: <p>It goes for everyone in the project.</p>,
      async onSubmit() {
        await api.delete("/projects/{project}/dashboards/{id}", { project, id });
        await navigate({ ...listLink(project), ignoreBlocker: true });
      },
    });

  return (
    <>
      <Menu trigger={<IconButton icon={Ellipsis} label="Dashboard actions" />}>
        {role !== "viewer" && (
          <>
            <MenuItem icon={Settings2} onSelect={openSettings}>
              Settings…
            </MenuItem>
            <MenuItem icon={Braces} onSelect={() => showVariables(true)}>
              Variables…
            </MenuItem>
            <MenuItem icon={CopyPlus} onSelect={onCopy}>
              Save a copy…
            </MenuItem>
          </>
        )}
        <MenuItem icon={Download} onSelect={() => exportFile(draft)}>
          Export as JSON
        </MenuItem>
        {role !== "viewer" && saved && (
          <>
            <MenuSeparator />
            <MenuItem icon={Trash2} onSelect={() => remove(saved)}>
              Delete…
            </MenuItem>
          </>
        )}
      </Menu>
      {dialog}
      {showsVariables && (
        <VariablesEditor
          variables={draft.variables ?? []}
          onChange={(variables) => change({ variables })}
          onClose={() => showVariables(false)}
        />
      )}
    </>
  );
}

function Settings({ draft }: { draft: Draft }) {
  return (
    <>
      <Field label="Name" name="name" required maxLength={200} defaultValue={draft.name} />
      <TextArea label="Description" name="description" rows={2} maxLength={2000} defaultValue={draft.description} />
      <div className="field-pair">
        <Field
          label="Usual time range"
          name="length"
          required
          defaultValue={relativeText(draft)?.replace(/^Last (?=\D)/, "Last 1 ")}
        />
        <Select label="Refresh every" name="refresh" options={intervals} defaultValue={draft.refresh} />
      </div>
    </>
  );
}

export function CopyDialog({ draft, onClose }: { draft: Draft; onClose: () => void }) {
  const project = useProject().id;
  const [navigate, address] = [useNavigate(), useSearch({ strict: false })];
  const save = async ({ name = "" }) => {
    const { id } = await api.post("/projects/{project}/dashboards", { project }, { ...draftOf(draft), name });
    await navigate({ ...dashboardLink(project, id, address), ignoreBlocker: true });
  };
  return (
    <FormDialog title="Save a copy" submit="Save" onSubmit={save} onClose={onClose}>
      <Field label="Name" name="name" required maxLength={200} defaultValue={`${draft.name} (copy)`} />
    </FormDialog>
  );
}
