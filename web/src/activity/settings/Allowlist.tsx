import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../../ui/Button";
import { useFormDialog } from "../../ui/Dialog";
import { Field } from "../../ui/Form";
import { RowActions } from "../../ui/RowActions";
import { Section } from "../../ui/Section";
import { Loaded } from "../../ui/States";
import { Table } from "../../ui/Table";
import { capitalised } from "../../ui/text";
import { useSettings } from "./useSettings";

interface Props extends Record<"title" | "noun" | "example" | "hint" | "empty", string> {
  setting: "context_keys" | "embed_origins";
  lead: ReactNode;
  /** What follows from taking an entry off. */
  onceDeleted: string;
}

/** A setting that lists what is allowed. */
export function Allowlist({ setting, title, lead, noun, example, hint, empty, onceDeleted }: Props) {
  const { settings, mayEdit, change } = useSettings();
  const [dialog, openDialog] = useFormDialog();
  const askToAdd = () =>
    openDialog({
      title: `New ${noun}`,
      submit: "Allow",
      children: <Field label={capitalised(noun)} name="entry" required placeholder={example} hint={hint} />,
      onSubmit: ({ entry = "" }) => change((current) => ({ [setting]: [...current[setting], entry] })),
    });
  const askToDelete = (entry: string) =>
    openDialog({
      title: `Delete “${entry}”?`,
      submit: "Delete",
      danger: true,
      children: <p>{onceDeleted}</p>,
      onSubmit: () => change((current) => ({ [setting]: current[setting].filter((other) => other !== entry) })),
    });
  const add = mayEdit && (
    <Button icon={Plus} onClick={askToAdd}>
      New {noun}
    </Button>
  );
  return (
    <Section title={title} lead={lead} action={add}>
      <Loaded query={settings}>
        {(current) => (
          <Table
            label={title}
            rows={current[setting]}
            rowKey={String}
            empty={empty}
            columns={[
              { title: capitalised(noun), cell: (entry) => <code>{entry}</code> },
              mayEdit && {
                title: "Actions",
                kind: "buttons",
                cell: (entry) => <RowActions name={entry} onDelete={() => askToDelete(entry)} />,
              },
            ]}
          />
        )}
      </Loaded>
      {dialog}
    </Section>
  );
}
