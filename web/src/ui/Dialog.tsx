import * as Radix from "@radix-ui/react-dialog";
import { X } from "lucide-react";
import { isValidElement, type ReactNode, useState } from "react";
import { Button, IconButton } from "./Button";
import { Form, type FormProps } from "./Form";
import { classes } from "./text";

interface Props {
  title: string;
  onClose: () => void;
  /** Without a visible title or padding. */
  bare?: boolean;
  wide?: boolean;
  children: ReactNode;
}

/** Where the focus goes back to. A menu or popover closes behind a dialog, so it is then what opened that. */
function findOpener() {
  const layer = document.activeElement?.closest("[role=dialog], [role=menu]");
  return (layer && document.querySelector(`[aria-controls="${layer.id}"]`)) ?? document.activeElement;
}

/** Escape then closes the suggestions, and leaves the dialog open. */
const isCompleting = (target: EventTarget | null) =>
  target instanceof Element && target.matches("textarea[aria-controls]");

/** A modal dialog, which is open for as long as it is rendered. */
export function Dialog({ title, onClose, bare, wide, children }: Props) {
  const [opener] = useState(findOpener);
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="overlay" />
        <Radix.Content
          className={classes("dialog", bare && "bare", wide && "wide")}
          aria-describedby={undefined}
          onEscapeKeyDown={(event) => isCompleting(event.target) && event.preventDefault()}
          onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
        >
          <Radix.Title className={bare ? "unseen" : undefined}>{title}</Radix.Title>
          {children}
          {!bare && <IconButton icon={X} label="Close" className="dialog-close" onClick={onClose} />}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

type FormDialogProps = Pick<Props, "title" | "onClose"> & FormProps;

/** A form that closes once submitted, unless onSubmit returns an element to show in its place. */
export function FormDialog({ title, onClose, onSubmit, ...form }: FormDialogProps) {
  const [result, setResult] = useState<ReactNode>();
  const submit: FormProps["onSubmit"] = async (...values) => {
    const shown = await onSubmit(...values);
    if (isValidElement(shown)) setResult(shown);
    else onClose();
  };
  return (
    <Dialog title={title} onClose={onClose}>
      {result ? (
        <div className="stack">
          {result}
          <div className="actions">
            <Button look="primary" onClick={onClose}>
              Done
            </Button>
          </div>
        </div>
      ) : (
        <Form onSubmit={submit} onCancel={onClose} {...form} />
      )}
    </Dialog>
  );
}

/** Returns the open dialog to render, and a function that opens one. */
export function useFormDialog() {
  const [props, open] = useState<Omit<FormDialogProps, "onClose">>();
  return [props && <FormDialog {...props} onClose={() => open(undefined)} />, open] as const;
}
