import { useNavigate } from "@tanstack/react-router";
import { api } from "../api/client";
import { useProject } from "../api/session";
import { endOfDay } from "../time/range";
import { Button } from "../ui/Button";
import { useFormDialog } from "../ui/Dialog";
import { Checkbox, Field, Select } from "../ui/Form";
import { keyOf } from "../ui/text";

const rollups = { spans: "Service figures, from spans", activity: "Customers' figures, from activity" };

export function Rebuild() {
  const project = useProject().id;
  const navigate = useNavigate();
  const [dialog, openDialog] = useFormDialog();
  const ask = () =>
    openDialog({
      title: "Rebuild rollups",
      submit: "Rebuild",
      children: (
        <>
          <p>
            Each day is compared with its rows, and rewritten if they differ. A day whose rows have expired stays as it
            is.
          </p>
          <Select label="Rollups" name="signal" options={rollups} />
          <div className="field-pair">
            <Field label="From" name="from" type="date" />
            <Field label="To the end of" name="last" type="date" />
          </div>
          <small>Days are UTC's. Without them, all days that have rows are compared.</small>
          <Checkbox name="force">Also lower figures that count more spans than are stored</Checkbox>
          <small>Those may be all that is left of spans that have expired, and cannot be worked out again.</small>
        </>
      ),
      async onSubmit({ signal, from, last, force }) {
        const days = { from: from ? `${from}T00:00:00Z` : undefined, to: last ? endOfDay(last) : undefined };
        const order = { signal: keyOf(rollups, signal) ?? "spans", ...days, force: Boolean(force) };
        const { id } = await api.post("/projects/{project}/rollups/rebuild", { project }, order);
        await navigate({ to: ".", search: { job: String(id) } });
      },
    });
  return (
    <>
      <Button onClick={ask}>Rebuild rollups…</Button>
      {dialog}
    </>
  );
}
