import { useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { intakeDays, sumBy, useIntake } from "../setup/intake";
import { Moment } from "../time/Moment";
import { Button } from "../ui/Button";
import { useFormDialog } from "../ui/Dialog";
import { Select } from "../ui/Form";
import { Credentials, expiryColumn, Secret } from "./Credentials";

const graceHours = { 0: "At once", 1: "In an hour", 24: "In a day", 168: "In a week" };

export function IngestKeys() {
  const { id: project, role } = useProject();
  const keys = useQuery(read("/projects/{project}/keys", { project }));
  const lastUses = sumBy(useIntake().data?.rows ?? [], ({ key_id }) => key_id);
  const [dialog, openDialog] = useFormDialog();
  const askToRotate = (id: number, name: string) =>
    openDialog({
      title: `Rotate “${name}”`,
      submit: "Rotate",
      children: (
        <Select
          label="The old key stops working"
          name="hours"
          options={graceHours}
          defaultValue={24}
          hint="Until then both work, so that senders can move over without losing anything."
        />
      ),
      async onSubmit({ hours }) {
        const { key } = await api.post(
          "/projects/{project}/keys/{id}/rotate",
          { project, id },
          { grace_hours: Number(hours) },
        );
        return <Secret noun="key" secret={key} />;
      },
    });
  return (
    <>
      <Credentials
        title="Ingest keys"
        lead="A key sends records to this project, and can read nothing."
        noun="key"
        query={keys}
        columns={[
          {
            title: "Last used",
            cell: ({ id }) => (
              <Moment
                time={lastUses.find(({ key_id }) => key_id === id)?.last}
                otherwise={`Not in ${intakeDays} days`}
              />
            ),
          },
          expiryColumn,
        ]}
        create={async (name) => (await api.post("/projects/{project}/keys", { project }, { name })).key}
        revoke={role === "admin" ? (id) => api.delete("/projects/{project}/keys/{id}", { project, id }) : undefined}
        actions={({ id, name, expires }) =>
          role === "admin" &&
          !expires && (
            <Button look="quiet" aria-label={`Rotate ${name}`} onClick={() => askToRotate(id, name)}>
              Rotate
            </Button>
          )
        }
      />
      {dialog}
    </>
  );
}
