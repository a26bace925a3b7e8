import { ArrowUp, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Checkbox, Field, Form, Select, TextArea } from "../ui/Form";
import { RowActions } from "../ui/RowActions";
import { Table } from "../ui/Table";
import { keyOf } from "../ui/text";
import { moved } from "./layout";
import type { Variable } from "./model";
import { signals, signalTitles } from "./signals";
import { withoutBlanks } from "./tidy";

const mostVariables = 20;

const sources = {
  ...Object.fromEntries(Object.entries(signalTitles).map(([name, title]) => [name, `A field of: ${title}`])),
  label: "A label of metrics",
  values: "A fixed list",
  text: "Whatever is typed",
};

const sourceOf = ({ signal, label, values }: Variable) => signal ?? (label ? "label" : values ? "values" : "text");

const describe = ({ signal, field, label, values }: Variable) =>
  signal ? `${field} of ${signal}` : label ? `${label} of metrics` : (values?.join(", ") ?? "typed");

interface Props {
  variables: Variable[];
  onChange: (variables: Variable[]) => void;
  onClose: () => void;
}

export function VariablesEditor({ variables, onChange, onClose }: Props) {
  const [edited, edit] = useState(variables.length === 0 ? 0 : undefined);
  if (edited !== undefined) {
    const apply = (variable: Variable) => {
      if (variables.some(({ name }, index) => name === variable.name && index !== edited))
        throw new Error(`another variable is named ${variable.name}`);
      onChange(variables.toSpliced(edited, 1, variable));
      edit(undefined);
    };
    return (
      <Dialog title={variables[edited] ? "Edit variable" : "New variable"} onClose={onClose}>
        <VariableForm initial={variables[edited]} onApply={apply} onCancel={() => edit(undefined)} />
      </Dialog>
    );
  }
  const buttons = (variable: Variable) => {
    const index = variables.indexOf(variable);
    const moveUp = () => onChange(moved(variables, index, index - 1));
    const remove = () => onChange(variables.toSpliced(index, 1));
    return (
      <span className="row">
        <IconButton icon={ArrowUp} label={`Move ${variable.name} up`} disabled={index === 0} onClick={moveUp} />
        <RowActions name={variable.name} onEdit={() => edit(index)} />
        <IconButton icon={Trash2} label={`Remove ${variable.name}`} onClick={remove} />
      </span>
    );
  };
  return (
    <Dialog title="Variables" onClose={onClose}>
      <div className="stack">
        <Table
          label="Variables"
          rows={variables}
          rowKey={({ name }) => name}
          empty="There are none."
          columns={[
            { title: "Name", cell: ({ name }) => <code className="nowrap">${name}</code> },
            { title: "Choices", kind: "wide", cell: describe },
            { title: "Actions", kind: "buttons", cell: buttons },
          ]}
        />
        <div className="actions">
          <Button icon={Plus} disabled={variables.length >= mostVariables} onClick={() => edit(variables.length)}>
            New variable
          </Button>
          <Button look="primary" onClick={onClose}>
            Done
          </Button>
        </div>
      </div>
    </Dialog>
  );
}

const linesOf = (text = "") => [...new Set(text.split("\n").map((line) => line.trim()))].filter(Boolean);

function VariableForm(props: { initial?: Variable; onApply: (variable: Variable) => void; onCancel: () => void }) {
  const { initial = { name: "", signal: "logs", multiple: true } } = props;
  const [source, setSource] = useState<string>(sourceOf(initial));
  const signal = keyOf(signals, source);
  const submit = ({
    name = "",
    title,
    field,
    q,
    label,
    match,
    values,
    multiple,
    usual,
  }: Partial<Record<string, string>>) => {
    if (!multiple && linesOf(usual).length > 1) throw new Error("allow several values, or give one default");
    const choices = { signal, field: field?.trim(), q, label: label?.trim(), match, values: linesOf(values) };
    props.onApply(withoutBlanks({ name, title, multiple: Boolean(multiple), default: linesOf(usual), ...choices }));
  };
  const narrowing = "It may use the variables before this one.";
  return (
    <Form submit="Apply" local onSubmit={submit} onCancel={props.onCancel}>
      <div className="field-pair">
        <Field
          label="Name"
          name="name"
          required
          pattern="(?!(from|to|step|env)$)[A-Za-z]\w*"
          title="Letters, digits and _, other than from, to, step and env"
          maxLength={64}
          defaultValue={initial.name}
        />
        <Field label="Title" name="title" maxLength={200} defaultValue={initial.title} />
      </div>
      <small>
        Use it as <code>service:$name</code> in a search, <code>{'{job="$name"}'}</code> in PromQL, and{" "}
        <code>{"{name:String}"}</code> in SQL, or <code>{"{name:Array(String)}"}</code> if it takes several values.
      </small>
      <Select label="Choices" options={sources} value={source} onChange={({ target }) => setSource(target.value)} />
      {signal && (
        <>
          <Field label="Field" name="field" required placeholder="service" defaultValue={initial.field} />
          <Field label="Only in events that match" name="q" hint={narrowing} defaultValue={initial.q} />
        </>
      )}
      {source === "label" && (
        <>
          <Field label="Label" name="label" required placeholder="job" defaultValue={initial.label} />
          <Field label="Only in series that match" name="match" hint={narrowing} defaultValue={initial.match} />
        </>
      )}
      {source === "values" && (
        <TextArea
          label="Values"
          name="values"
          required
          rows={4}
          hint="One a line."
          defaultValue={initial.values?.join("\n")}
        />
      )}
      <Checkbox name="multiple" defaultChecked={initial.multiple}>
        Allow several values
      </Checkbox>
      <TextArea
        label="Default"
        name="usual"
        rows={1}
        hint="Without a value, it filters nothing."
        defaultValue={initial.default?.join("\n")}
      />
    </Form>
  );
}
