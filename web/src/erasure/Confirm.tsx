import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, Problem } from "../api/client";
import { useProject } from "../api/session";
import { Dialog } from "../ui/Dialog";
import { Field, Form } from "../ui/Form";
import { Loaded, Note } from "../ui/States";
import { Effects } from "./Effects";
import type { Request } from "./erasure";

interface Props {
  title: string;
  request: Request;
  /** What has to be typed. */
  word: string;
  submit: string;
  onConfirm: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** Counts what an erasure would take, and has the user type that they mean it. */
export function Confirm({ title, request, word, submit, onConfirm, onClose, children }: Props) {
  const project = useProject().id;
  const preview = useQuery({
    queryKey: ["erasure preview", project, request],
    queryFn: ({ signal }) => api.post("/projects/{project}/erasures/preview", { project }, request, signal),
    gcTime: 0,
    staleTime: Number.POSITIVE_INFINITY,
  });
  // A count can run out of time, which the erasure itself cannot.
  const isUncounted = preview.error instanceof Problem && preview.error.status > 422;
  const confirm = ({ typed = "" }) => {
    if (typed.trim() !== word.trim()) throw new Error(`type “${word}” to go on`);
    return onConfirm();
  };
  return (
    <Dialog title={title} wide onClose={onClose}>
      <div className="stack job-details">
        {children}
        <Loaded query={preview} lines={5}>
          {({ erases, remains }) => (
            <>
              {erases.every(({ count }) => count === 0) && (
                <Note>Nothing that is stored matches. Rows that still wait in the spool are not counted.</Note>
              )}
              <Effects counts={erases} remains={remains} />
            </>
          )}
        </Loaded>
        {(preview.data || isUncounted) && (
          <Form
            submit={isUncounted ? `${submit} without a count` : submit}
            danger
            onSubmit={confirm}
            onCancel={onClose}
          >
            <Field
              label={`Type “${word}” to confirm`}
              name="typed"
              required
              autoComplete="off"
              autoCapitalize="off"
              spellCheck={false}
              hint="This cannot be undone."
            />
          </Form>
        )}
      </div>
    </Dialog>
  );
}
