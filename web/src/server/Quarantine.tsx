import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { api, type Reply } from "../api/client";
import { Button } from "../ui/Button";
import { useFormDialog } from "../ui/Dialog";
import { bytesText, counted, sentence } from "../ui/text";

const path = "/server/health/quarantine";

export type QuarantineReceipt = Reply<"delete", typeof path>;

/** The two steps that free the disk of orphaned parts. A finding offers one of them. */
export function useQuarantine() {
  const [dialog, openDialog] = useFormDialog();
  const navigate = useNavigate();
  const steps = {
    quarantine: {
      title: "Move the orphaned parts aside?",
      submit: "Move aside",
      children: (
        <p>Each is moved only once ClickHouse has read its live copy and found it whole. Nothing is deleted yet.</p>
      ),
      async onSubmit() {
        const { id } = await api.post(path, {});
        await navigate({ to: ".", search: { job: String(id) } });
      },
    },
    delete_quarantine: {
      title: "Delete the parts that were moved aside?",
      submit: "Delete them",
      danger: true,
      children: <p>Do this once searches of their days still answer. It cannot be undone.</p>,
      onSubmit: async () => <Quarantined verb="deleted" {...(await api.delete(path, {}))} />,
    },
  };
  const button = (action: keyof typeof steps, found: ReactNode) => {
    const step = steps[action];
    const children = (
      <>
        {found}
        {step.children}
      </>
    );
    return (
      <div className="actions">
        <Button onClick={() => openDialog({ ...step, children })}>{step.submit}…</Button>
      </div>
    );
  };
  return [dialog, button] as const;
}

export function Quarantined({ verb, parts, bytes, parts_left, left }: QuarantineReceipt & { verb: string }) {
  return (
    <>
      <p>
        {counted(parts, "part")} of {bytesText(bytes)} {verb}.{" "}
        {parts_left > 0 && `${counted(parts_left, "part")} could not safely be touched:`}
      </p>
      {left.length > 0 && (
        <ul>
          {left.map(({ table, part, reason }) => (
            <li key={table + part}>
              <code>
                {table} {part}
              </code>{" "}
              <span className="muted">{sentence(reason)}</span>
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
