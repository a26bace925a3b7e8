import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { read } from "../../api/queries";
import { useProject } from "../../api/session";
import { Moment } from "../../time/Moment";
import { Button } from "../../ui/Button";
import { useFormDialog } from "../../ui/Dialog";
import { Field } from "../../ui/Form";
import { RowActions } from "../../ui/RowActions";
import { Section } from "../../ui/Section";
import { Loaded } from "../../ui/States";
import { Table } from "../../ui/Table";
import { countText } from "../../ui/text";
import { Allowlist } from "./Allowlist";
import { useSettings } from "./useSettings";

const droppedDays = 7;

/** What customers are shown of an event's context and stages. */
export function EventDetails() {
  return (
    <>
      <Allowlist
        setting="context_keys"
        title="Context that customers see"
        lead="Any other key of an event's context is dropped as it arrives, so a new field is private until it is allowed here."
        noun="key"
        example="order.id"
        hint="A nested key is named by its path. There are no wildcards."
        empty="No key is allowed."
        onceDeleted="It is dropped from new events, and customers no longer see it in those that are stored."
      />
      {!useProject().services && <DroppedKeys />}
      <StageLabels />
    </>
  );
}

function DroppedKeys() {
  const project = useProject().id;
  const dropped = useQuery(read("/projects/{project}/activity/dropped-keys", { project, days: droppedDays }));
  const { mayEdit, change } = useSettings();
  const [dialog, openDialog] = useFormDialog();
  const askToAllow = (name: string) =>
    openDialog({
      title: `Show “${name}” to customers?`,
      submit: "Allow",
      children: <p>Each customer sees its value in their events from now on. What was dropped does not come back.</p>,
      onSubmit: () => change(({ context_keys }) => ({ context_keys: [...context_keys, name] })),
    });
  const allow = ({ name }: { name: string }) =>
    name && (
      <Button look="quiet" aria-label={`Allow ${name}`} onClick={() => askToAllow(name)}>
        Allow
      </Button>
    );
  return (
    <Section title="Keys that were dropped" lead={`In the last ${droppedDays} days. Their values were not stored.`}>
      <Loaded query={dropped}>
        {({ rows }) => (
          <Table
            label="Keys that were dropped"
            rows={rows}
            rowKey={({ name }) => name}
            empty="None was dropped."
            columns={[
              { title: "Key", kind: "wide", cell: ({ name }) => (name ? <code>{name}</code> : "Others") },
              { title: "Events", kind: "number", cell: ({ events }) => countText(events) },
              { title: "Latest", kind: "number", cell: ({ last }) => <Moment time={last} /> },
              mayEdit && { title: "Actions", kind: "buttons", cell: allow },
            ]}
          />
        )}
      </Loaded>
      {dialog}
    </Section>
  );
}

function StageLabels() {
  const { settings, mayEdit, change } = useSettings();
  const [dialog, openDialog] = useFormDialog();
  const askToSave = (old?: string, oldLabel?: string) =>
    openDialog({
      title: old ? `Edit “${old}”` : "New label",
      submit: "Save",
      children: (
        <>
          <Field label="Stage" name="stage" required defaultValue={old} readOnly={Boolean(old)} placeholder="queue" />
          <Field label="Label" name="label" required defaultValue={oldLabel} placeholder="in the queue" />
        </>
      ),
      onSubmit: ({ stage = "", label = "" }) =>
        change(({ stage_labels }) => ({ stage_labels: { ...stage_labels, [stage.trim()]: label.trim() } })),
    });
  const askToDelete = (stage: string) =>
    openDialog({
      title: `Delete the label of “${stage}”?`,
      submit: "Delete",
      danger: true,
      children: <p>Customers then read the stage's own name.</p>,
      onSubmit: () =>
        change(({ stage_labels }) => ({
          stage_labels: Object.fromEntries(Object.entries(stage_labels).filter(([other]) => other !== stage)),
        })),
    });
  const add = mayEdit && (
    <Button icon={Plus} onClick={() => askToSave()}>
      New label
    </Button>
  );
  return (
    <Section
      title="Stage labels"
      lead="How a stage reads in “340 ms: 20 in the queue, 300 in your database”."
      action={add}
    >
      <Loaded query={settings}>
        {({ stage_labels }) => (
          <Table
            label="Stage labels"
            rows={Object.entries(stage_labels)}
            rowKey={([stage]) => stage}
            empty="There is no label."
            columns={[
              { title: "Stage", cell: ([stage]) => <code>{stage}</code> },
              { title: "Label", cell: ([, label]) => label },
              mayEdit && {
                title: "Actions",
                kind: "buttons",
                cell: ([stage, label]) => (
                  <RowActions name={stage} onEdit={() => askToSave(stage, label)} onDelete={() => askToDelete(stage)} />
                ),
              },
            ]}
          />
        )}
      </Loaded>
      {dialog}
    </Section>
  );
}
