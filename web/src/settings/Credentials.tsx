import { Plus } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { Moment } from "../time/Moment";
import { Button } from "../ui/Button";
import { Code } from "../ui/Copy";
import { useFormDialog } from "../ui/Dialog";
import { Field } from "../ui/Form";
import { Section } from "../ui/Section";
import { Loaded } from "../ui/States";
import { type Column, Table } from "../ui/Table";

/** A key, token or link, at the only time that it is shown. */
export function Secret({ noun, secret = "", children }: { noun: string; secret?: string; children?: ReactNode }) {
  return (
    <>
      <p>{children ?? `Copy the ${noun} now. It is not shown again.`}</p>
      <Code label={`the ${noun}`}>{secret}</Code>
    </>
  );
}

interface Credential {
  id: number;
  name: string;
  created?: string;
}

interface Props<Row> {
  title: string;
  lead: ReactNode;
  noun: string;
  nameHint?: string;
  /** What is said beside a new one that is no secret. */
  handOver?: string;
  query: ComponentProps<typeof Loaded<{ rows: Row[] }>>["query"];
  /** Beside the name and the time of creation. */
  columns?: Column<Row>[];
  /** Beside the name, for a new one. */
  fields?: ReactNode;
  /** Returns the secret. */
  create: (name: string, form: FormData) => Promise<string | undefined>;
  revoke?: (id: number) => Promise<undefined>;
  actions?: (row: Row) => ReactNode;
}

/** A list of keys or tokens, with the ways to make and end one. */
export function Credentials<Row extends Credential>({
  title,
  lead,
  noun,
  nameHint = "Say what will use it.",
  handOver,
  query,
  columns = [],
  fields,
  create,
  revoke,
  actions,
}: Props<Row>) {
  const [dialog, openDialog] = useFormDialog();
  const askToCreate = () =>
    openDialog({
      title: `New ${noun}`,
      submit: "Create",
      children: (
        <>
          <Field label="Name" name="name" required hint={nameHint} />
          {fields}
        </>
      ),
      onSubmit: async ({ name = "" }, form) => (
        <Secret noun={noun} secret={await create(name, form)}>
          {handOver}
        </Secret>
      ),
    });
  const askToRevoke = ({ id, name }: Row) =>
    openDialog({
      title: `Revoke “${name}”?`,
      submit: "Revoke",
      danger: true,
      children: <p>Whatever uses this {noun} is refused from its next request. This cannot be undone.</p>,
      onSubmit: () => revoke?.(id),
    });
  const buttons = (row: Row) => (
    <>
      {actions?.(row)}
      {revoke && (
        <Button look="quiet" aria-label={`Revoke ${row.name}`} onClick={() => askToRevoke(row)}>
          Revoke
        </Button>
      )}
    </>
  );

  return (
    <Section
      title={title}
      lead={lead}
      action={
        <Button icon={Plus} onClick={askToCreate}>
          New {noun}
        </Button>
      }
    >
      <Loaded query={query}>
        {({ rows }) => (
          <Table
            label={title}
            rows={rows}
            rowKey={({ id }) => id}
            empty={`There is no ${noun}.`}
            columns={[
              {
                title: "Name",
                cell: ({ name, id }) => (
                  <>
                    {name} <small>#{id}</small>
                  </>
                ),
              },
              ...columns,
              rows.some(({ created }) => created) && {
                title: "Created",
                cell: ({ created }) => <Moment time={created} />,
              },
              Boolean(revoke ?? actions) && { title: "Actions", kind: "buttons", cell: buttons },
            ]}
          />
        )}
      </Loaded>
      {dialog}
    </Section>
  );
}

export const expiryColumn: Column<{ expires?: string }> = {
  title: "Expires",
  cell: ({ expires }) => <Moment time={expires} />,
};
