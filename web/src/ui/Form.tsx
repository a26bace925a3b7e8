import { useMutation } from "@tanstack/react-query";
import { type ComponentProps, type ReactNode, useId } from "react";
import { afterWrite } from "../api/queries";
import { Button } from "./Button";
import { ErrorNote } from "./States";
import { sentence } from "./text";

export interface FormProps {
  /** What it throws is shown in the form. */
  onSubmit: (values: Partial<Record<string, string>>, data: FormData) => unknown;
  onCancel?: () => void;
  /** The button's text. Without one, Enter submits. */
  submit?: string;
  danger?: boolean;
  /** It writes nothing to the server, so nothing needs to be read again. */
  local?: boolean;
  children?: ReactNode;
}

export function Form({ onSubmit, onCancel, submit, danger, local, children }: FormProps) {
  const action = useMutation({
    mutationFn: async (data: FormData) => onSubmit(Object.fromEntries(data) as Record<string, string>, data),
    onSuccess: local ? undefined : afterWrite,
  });
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation(); // React would hand a dialog's submit on to a form that opened it
        if (!action.isPending) action.mutate(new FormData(event.currentTarget));
      }}
    >
      {children}
      {action.error && <ErrorNote error={action.error} />}
      {submit && (
        <div className="actions">
          {onCancel && <Button onClick={onCancel}>Cancel</Button>}
          <Button type="submit" look={danger ? "danger" : "primary"} aria-busy={action.isPending}>
            {submit}
          </Button>
        </div>
      )}
    </form>
  );
}

interface Labelling {
  label: string;
  hint?: ReactNode;
  /** Why its value was refused, which takes the hint's place. */
  mistake?: string;
}

type Ids = Pick<ComponentProps<"input">, "id" | "aria-describedby" | "aria-invalid">;

function Labelled({ label, hint, mistake, children }: Labelling & { children: (ids: Ids) => ReactNode }) {
  const [id, hintId] = [useId(), useId()];
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({
        id,
        "aria-describedby": hint || mistake ? hintId : undefined,
        "aria-invalid": mistake ? true : undefined,
      })}
      <Hint id={hintId} {...{ hint, mistake }} />
    </div>
  );
}

function Hint({ id, hint, mistake }: Omit<Labelling, "label"> & { id?: string }) {
  if (!mistake) return hint && <small id={id}>{hint}</small>;
  return (
    <small id={id} className="mistake" role="alert">
      {sentence(mistake)}
    </small>
  );
}

/** A field around a control that names itself to a screen reader, such as a search bar. */
export function Captioned({ label, children, ...hint }: Labelling & { children: ReactNode }) {
  return (
    <div className="field">
      <b aria-hidden>{label}</b>
      {children}
      <Hint {...hint} />
    </div>
  );
}

export function Field({ label, hint, mistake, ...input }: Labelling & ComponentProps<"input">) {
  return <Labelled {...{ label, hint, mistake }}>{(ids) => <input {...ids} {...input} />}</Labelled>;
}

export function TextArea({ label, hint, mistake, ...textarea }: Labelling & ComponentProps<"textarea">) {
  return <Labelled {...{ label, hint, mistake }}>{(ids) => <textarea {...ids} {...textarea} />}</Labelled>;
}

export function Select(props: Labelling & ComponentProps<"select"> & { options: Record<string, string> }) {
  const { label, hint, mistake, options, ...select } = props;
  const choices = Object.entries(options).map(([value, text]) => (
    <option key={value} value={value}>
      {text}
    </option>
  ));
  return (
    <Labelled {...{ label, hint, mistake }}>
      {(ids) => (
        <select {...ids} {...select}>
          {choices}
        </select>
      )}
    </Labelled>
  );
}

export function Checkbox({ children, ...input }: ComponentProps<"input">) {
  return (
    <label className="checkbox">
      <input type="checkbox" {...input} />
      {children}
    </label>
  );
}
