import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { api, type RowOf, urlOf } from "../api/client";
import { read } from "../api/queries";
import { useSession } from "../api/session";
import { Effects } from "../erasure/Effects";
import type { Receipt } from "../erasure/erasure";
import { type Repriced, repricedText } from "../llm/settings/repriced";
import { Quarantined, type QuarantineReceipt } from "../server/Quarantine";
import { Moment } from "../time/Moment";
import { Button } from "../ui/Button";
import { useFormDialog } from "../ui/Dialog";
import { Loaded, Note } from "../ui/States";
import { bytesText, counted, sentence } from "../ui/text";
import type { Job } from "./job";

type Backup = RowOf<"/server/backups"> & { warning?: string };

interface Rebuilt {
  days: number;
  repaired: string[] | null;
  kept: string[] | null;
}

/** What a finished job has to show. The API leaves the form of a result to its kind. */
export function JobResult({ job, onDeleted }: { job: Job; onDeleted: () => unknown }) {
  const { kind, result, project, id } = job;
  // An operator sees the jobs of other organisations, but not their data.
  const isMember = useSession().projects.some(({ id }) => id === project);
  if (kind === "export") return isMember && project && <Exported {...{ project, id, onDeleted }} />;
  if (!result) return null;
  switch (kind) {
    case "erasure":
    case "project-deletion":
      return <Effects counts={(result as Receipt).erased} remains={(result as Receipt).remains} isDone />;
    case "repricing":
      return <p>{repricedText(result as Repriced)}.</p>;
    case "quarantine":
      return <Quarantined verb="moved aside" {...(result as QuarantineReceipt)} />;
    case "backup":
      return <BackedUp {...(result as Backup)} />;
    case "rebuild":
      return <Compared {...(result as Rebuilt)} />;
  }
}

function Exported({ project, id, onDeleted }: { project: number; id: number; onDeleted: () => unknown }) {
  const file = useQuery(read("/projects/{project}/exports/{id}", { project, id }));
  const [dialog, openDialog] = useFormDialog();
  const askToDelete = () =>
    openDialog({
      title: "Delete this export's file?",
      submit: "Delete",
      danger: true,
      children: <p>The events in it stay stored.</p>,
      async onSubmit() {
        await api.delete("/projects/{project}/exports/{id}", { project, id });
        await onDeleted();
      },
    });
  return (
    <Loaded query={file} lines={2}>
      {({ q, rows, bytes, plain_bytes, available, expires, file_name }) => (
        <>
          <p>
            {counted(rows, "row")}
            {q && (
              <>
                {" "}
                matching <code>{q}</code>
              </>
            )}
            , in {bytesText(bytes)}, or {bytesText(plain_bytes)} once unpacked.{" "}
            {available ? (
              <>
                The file is deleted <Moment time={expires} />.
              </>
            ) : (
              "The file has been deleted."
            )}
          </p>
          {available && (
            <div className="actions">
              <Button onClick={askToDelete}>Delete the file…</Button>
              <a
                className="button primary"
                href={urlOf("/projects/{project}/exports/{id}/file", { project, id })}
                download={file_name}
              >
                <Download /> Download
              </a>
            </div>
          )}
          {dialog}
        </>
      )}
    </Loaded>
  );
}

function BackedUp({ id, bytes, new_bytes, warning }: Backup) {
  return (
    <>
      <p>
        Backup <code>{id}</code> has {bytesText(bytes)}, of which {bytesText(new_bytes)} had to be written.
      </p>
      {warning && <Note>{sentence(warning)}</Note>}
    </>
  );
}

function Compared({ days, repaired, kept }: Rebuilt) {
  return (
    <>
      <p>
        {counted(days, "day")} compared.{" "}
        {repaired?.length ? `Repaired: ${repaired.join(", ")}.` : "None needed repair."}
      </p>
      {kept?.length ? (
        <p className="muted">Left as they were, since their rows may be gone: {kept.join(", ")}.</p>
      ) : null}
    </>
  );
}
