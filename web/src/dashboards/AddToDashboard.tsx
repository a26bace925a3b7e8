import { LayoutDashboard } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { useProject } from "../api/session";
import { Button, IconButton } from "../ui/Button";
import type { Addition } from "./AddDialog";

const AddDialog = lazy(() => import("./AddDialog"));

const label = "Add to dashboard";

/** A button that puts a chart on a dashboard. It is in the first page's script, so the rest loads on a click. */
export function AddToDashboard({ labelled, ...addition }: Addition & { labelled?: boolean }) {
  const [isOpen, setOpen] = useState(false);
  if (useProject().role === "viewer") return null;
  const button = { icon: LayoutDashboard, onClick: () => setOpen(true) };
  return (
    <>
      {labelled ? (
        <Button {...button}>
          <span className="not-on-phone">{label}</span>
        </Button>
      ) : (
        <IconButton {...button} label={label} className="small" />
      )}
      <Suspense>{isOpen && <AddDialog {...addition} onClose={() => setOpen(false)} />}</Suspense>
    </>
  );
}
