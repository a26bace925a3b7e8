import { useQuery } from "@tanstack/react-query";
import { api, type RowOf } from "../api/client";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { intakeDays, sumBy, useIntake } from "../setup/intake";
import { Moment } from "../time/Moment";
import { Button } from "../ui/Button";
import { useFormDialog } from "../ui/Dialog";
import { Checkbox, Select } from "../ui/Form";
import { Credentials, expiryColumn, Secret } from "./Credentials";

type Key = RowOf<"/projects/{project}/keys">;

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
  const askToChangeRight = ({ id, name, spends_llm_credentials: may }: Key) =>
    openDialog({
      title: may ? `Stop “${name}” from spending?` : `Let “${name}” spend?`,
      submit: may ? "Stop" : "Allow",
      danger: may,
      children: (
        <p>
          {may
            ? "Its calls that rely on a provider's stored key are refused from now on."
            : "Whoever has this key can then call LLM providers with the keys stored here, at your cost, within any budget."}
        </p>
      ),
      onSubmit: () => api.patch("/projects/{project}/keys/{id}", { project, id }, { spends_llm_credentials: !may }),
    });
  const rightToSpend = (key: Key) => (
    <Checkbox
      checked={key.spends_llm_credentials}
      disabled={role !== "admin"}
      aria-label={`May spend: ${key.name}`}
      onChange={() => askToChangeRight(key)}
    >
      May spend
    </Checkbox>
  );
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
          { title: "Stored LLM keys", cell: rightToSpend },
        ]}
        fields={role === "admin" && <Checkbox name="spends">It may spend the stored keys of LLM providers</Checkbox>}
        create={async (name, form) =>
          (
            await api.post(
              "/projects/{project}/keys",
              { project },
              { name, spends_llm_credentials: form.has("spends") },
            )
          ).key
        }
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
