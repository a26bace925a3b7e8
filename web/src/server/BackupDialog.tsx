import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { api, type Reply } from "../api/client";
import { FormDialog } from "../ui/Dialog";
import { Checkbox, Field, type FormProps } from "../ui/Form";
import { Note } from "../ui/States";
import { counted } from "../ui/text";

type Props = Reply<"get", "/server/backups"> & { onClose: () => void };

/** Orders a backup, and names those that it would delete. The rows come newest first. */
export function BackupDialog({ rows, schedule, embedded, onClose }: Props) {
  const navigate = useNavigate();
  const [destination, setDestination] = useState(schedule?.destination ?? rows[0]?.destination ?? "");
  const [kept, setKept] = useState("");
  const keep = Number(kept);
  const there = rows.filter((row) => row.destination === destination.trim().replace(/\/+$/, ""));
  const pruned = keep > 0 ? there.slice(keep - 1) : []; // the new one is among those kept

  const order: FormProps["onSubmit"] = async ({ without_events }) => {
    const body = { destination: destination.trim(), keep, without_events: Boolean(without_events) };
    const { id } = await api.post("/server/backups", {}, body);
    await navigate({ to: ".", search: { job: String(id) } });
  };
  return (
    <FormDialog
      title="Back up now"
      submit={keep > 0 ? "Back up, and delete older ones" : "Back up"}
      danger={keep > 0}
      onSubmit={order}
      onClose={onClose}
    >
      <Field
        label="To"
        required
        value={destination}
        onChange={({ target }) => setDestination(target.value)}
        placeholder="/var/backups/plimsoll or s3://BUCKET/PREFIX"
        hint="A folder on the server's machine, or a bucket. Only what it lacks is written."
      />
      <Field
        label="Then keep only the newest"
        type="number"
        min={1}
        value={kept}
        onChange={({ target }) => setKept(target.value)}
        placeholder="All"
        hint="The new one counts. Older backups there are deleted for good."
      />
      {pruned.length > 0 && (
        <Note>
          This deletes {counted(pruned.length, "backup")}: <code className="nowrap">{pruned[0]?.id}</code>
          {pruned.length > 1 && " and all before it"}.
        </Note>
      )}
      {!embedded && (
        <Checkbox name="without_events" defaultChecked={schedule?.without_events}>
          Leave out the events, since ClickHouse is backed up in another way
        </Checkbox>
      )}
    </FormDialog>
  );
}
