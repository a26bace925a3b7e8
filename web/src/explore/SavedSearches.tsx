import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { Bookmark, BookmarkPlus, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, type RowOf } from "../api/client";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { parseQuery, type Query, writeQuery } from "../shell/address";
import { Button, IconButton } from "../ui/Button";
import { useFormDialog } from "../ui/Dialog";
import { Checkbox, Field } from "../ui/Form";
import { Popover } from "../ui/Popover";
import { Loaded } from "../ui/States";
import { toast } from "../ui/Toast";
import { pluralOf } from "../ui/text";

type Saved = RowOf<"/projects/{project}/searches">;

/** The project's saved searches for one page, whose address holds `state`. */
export function SavedSearches({ of: signal, state }: { of: Saved["signal"]; state: Query }) {
  const { id: project, role } = useProject();
  const navigate = useNavigate();
  const [open, setOpen] = useState(false);
  const [dialog, openDialog] = useFormDialog();
  const saved = useQuery({
    ...read("/projects/{project}/searches", { project }),
    enabled: open,
    select: ({ rows }) => rows.filter((search) => search.signal === signal),
  });
  const current = writeQuery({ ...state, row: undefined, panel: undefined }).slice(1);

  const save = () =>
    openDialog({
      title: "Save this search",
      submit: "Save",
      children: (
        <Field label="Name" name="name" required hint="Saved for the project, with its time range, columns and view." />
      ),
      async onSubmit({ name = "" }) {
        await api.post("/projects/{project}/searches", { project }, { name, signal, state: current });
        toast("Search saved");
      },
    });
  const edit = ({ id, name, state }: Saved) =>
    openDialog({
      title: "Edit saved search",
      submit: "Save",
      children: (
        <>
          <Field label="Name" name="name" required defaultValue={name} />
          <Checkbox name="replace">Replace it with what the page shows now</Checkbox>
        </>
      ),
      async onSubmit({ name = "", replace }) {
        await api.put(
          "/projects/{project}/searches/{id}",
          { project, id },
          { name, signal, state: replace ? current : state },
        );
      },
    });
  const remove = ({ id, name }: Saved) =>
    openDialog({
      title: `Delete “${name}”?`,
      submit: "Delete",
      danger: true,
      children: <p>It goes for everyone in the project.</p>,
      onSubmit: () => api.delete("/projects/{project}/searches/{id}", { project, id }),
    });
  const show = (search: Saved) => {
    setOpen(false);
    navigate({ to: ".", search: parseQuery(search.state) });
  };

  const trigger = (
    <Button icon={Bookmark}>
      <span className="not-on-phone">Saved</span>
    </Button>
  );
  return (
    <>
      <Popover label="Saved searches" trigger={trigger} open={open} onOpenChange={setOpen} className="saved">
        <Loaded query={saved}>
          {(rows) => (
            <ul>
              {rows.length === 0 && (
                <li className="picker-note">No search of {pluralOf(signal)} is saved in this project.</li>
              )}
              {rows.map((search) => (
                <li key={search.id} className="row">
                  <button type="button" className="option" onClick={() => show(search)}>
                    <span className="ellipsis">{search.name}</span>
                    <span className="ellipsis mono muted">{parseQuery(search.state).q}</span>
                  </button>
                  {role !== "viewer" && (
                    <>
                      <IconButton
                        icon={Pencil}
                        label={`Edit ${search.name}`}
                        className="small"
                        onClick={() => edit(search)}
                      />
                      <IconButton
                        icon={Trash2}
                        label={`Delete ${search.name}`}
                        className="small"
                        onClick={() => remove(search)}
                      />
                    </>
                  )}
                </li>
              ))}
            </ul>
          )}
        </Loaded>
        {role !== "viewer" && (
          <>
            <div className="separator" />
            <button type="button" className="option" onClick={save}>
              <BookmarkPlus /> Save this search…
            </button>
          </>
        )}
      </Popover>
      {dialog}
    </>
  );
}
