import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { api, download, urlOf } from "../api/client";
import { joinFields } from "../search/tokens";
import { settingsLink } from "../settings/link";
import { FormDialog } from "../ui/Dialog";
import { Field, type FormProps, Select } from "../ui/Form";
import { Segments } from "../ui/Segments";
import { pluralOf } from "../ui/text";
import { pathOf, useExplorer } from "./explorer";

const formats = { shown: "CSV, with the columns shown", csv: "CSV, with every field", jsonl: "JSON lines" };
const extents = { first: "Up to a limit, now", all: "All, as a job" };

export function ExportDialog({ onClose }: { onClose: () => void }) {
  const { signal, state, selection, columns } = useExplorer();
  const [extent, setExtent] = useState<keyof typeof extents>("first");
  const navigate = useNavigate();
  const isOldestFirst = state.sort === "time";

  const submit: FormProps["onSubmit"] = async ({ format, limit }) => {
    const file = {
      format: format === "jsonl" ? "jsonl" : "csv",
      columns: format === "shown" ? `time,${joinFields(columns)}` : undefined,
    } as const;
    if (extent === "first")
      return download(
        urlOf(pathOf(signal, "/export"), { ...selection, ...file, sort: state.sort, limit: Number(limit) }),
      );

    const { project, ...search } = selection;
    const order = { ...search, ...file, signal: signal.name, sort: isOldestFirst ? "time" : "-time" } as const;
    const { id } = await api.post("/projects/{project}/exports", { project }, order);
    await navigate(settingsLink(project, "jobs", { job: String(id) }));
  };
  return (
    <FormDialog
      title={`Export ${pluralOf(signal.name)}`}
      submit={extent === "first" ? "Download" : "Start the export"}
      local={extent === "first"}
      onSubmit={submit}
      onClose={onClose}
    >
      <Select label="Format" name="format" options={formats} />
      <Segments label="How many" value={extent} options={extents} onChange={setExtent} />
      {extent === "first" ? (
        <Field
          label="At most"
          name="limit"
          type="number"
          min={1}
          max={1_000_000}
          defaultValue={100_000}
          required
          hint={`Of the ${signal.noun}s that match, in the list's order.`}
        />
      ) : (
        <p className="muted">
          The server writes every {signal.noun} that matches, {isOldestFirst ? "oldest" : "newest"} first, to a
          compressed file. You can leave meanwhile, and download it from Jobs in the settings.
        </p>
      )}
    </FormDialog>
  );
}
