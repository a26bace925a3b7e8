import { Plus } from "lucide-react";
import { Button } from "../../ui/Button";
import { useFormDialog } from "../../ui/Dialog";
import { Field, Select } from "../../ui/Form";
import { RowActions } from "../../ui/RowActions";
import { Section } from "../../ui/Section";
import { Loaded } from "../../ui/States";
import { Table } from "../../ui/Table";
import { type Settings, useSettings } from "./useSettings";
import "./settings.css";

type Category = Settings["categories"][number];

const faults = { customer: "The customer's", operator: "Yours" };

export function Categories() {
  const { settings, mayEdit, change } = useSettings();
  const [dialog, openDialog] = useFormDialog();

  const askToSave = (old?: Category) =>
    openDialog({
      title: old ? `Edit “${old.name}”` : "New category",
      submit: "Save",
      children: <CategoryFields old={old} />,
      onSubmit: (values) =>
        change(({ categories }) => {
          const at = categories.findIndex(({ name }) => name === old?.name);
          return { categories: categories.toSpliced(at < 0 ? categories.length : at, 1, values as Category) };
        }),
    });
  const askToDelete = ({ name }: Category) =>
    openDialog({
      title: `Delete “${name}”?`,
      submit: "Delete",
      danger: true,
      children: (
        <p>Events that name it are refused from now on. Those that are stored are explained as “unknown” is.</p>
      ),
      onSubmit: () => change(({ categories }) => ({ categories: categories.filter((other) => other.name !== name) })),
    });
  const actions = (row: Category) => (
    <RowActions
      name={row.name}
      onEdit={() => askToSave(row)}
      onDelete={row.name === "unknown" ? undefined : () => askToDelete(row)}
    />
  );
  const add = mayEdit && (
    <Button icon={Plus} onClick={() => askToSave()}>
      New category
    </Button>
  );
  return (
    <Section
      title="Failure categories"
      lead="A failure names one of these, and its customer reads the sentence and the next step. One that is the customer's to fix is a warning for you, and your own is an error."
      action={add}
    >
      <Loaded query={settings}>
        {({ categories }) => (
          <Table
            label="Failure categories"
            rows={categories}
            rowKey={({ name }) => name}
            columns={[
              { title: "Name", cell: ({ name }) => <code className="category-name">{name}</code> },
              { title: "The customer reads", kind: "wide", cell: (row) => <Wording {...row} /> },
              { title: "Fault", cell: (row) => <Fault {...row} /> },
              mayEdit && { title: "Actions", kind: "buttons", cell: actions },
            ]}
          />
        )}
      </Loaded>
      {dialog}
    </Section>
  );
}

const Wording = ({ sentence, next_step }: Category) => (
  <>
    <div>{sentence}</div>
    <small>{next_step}</small>
  </>
);

const Fault = ({ fault }: Category) => (
  <span className={fault === "operator" ? "badge bad" : "badge caution"}>{faults[fault]}</span>
);

function CategoryFields({ old }: { old?: Category }) {
  return (
    <>
      <Field
        label="Name"
        name="name"
        required
        defaultValue={old?.name}
        readOnly={Boolean(old)}
        placeholder="card_declined"
        hint="What events give as their failure_category."
      />
      <Field label="What happened" name="sentence" required defaultValue={old?.sentence} />
      <Field label="What to do" name="next_step" required defaultValue={old?.next_step} />
      <Select
        label="Whose fault"
        name="fault"
        options={faults}
        defaultValue={old?.fault}
        hint={old && "Events that are stored stay warnings or errors, as they are."}
      />
    </>
  );
}
