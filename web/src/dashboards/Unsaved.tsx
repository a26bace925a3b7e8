import { useBlocker } from "@tanstack/react-router";
import { Undo2 } from "lucide-react";
import { Problem } from "../api/client";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { useKeys } from "../ui/hooks";
import { classes, sentence } from "../ui/text";
import type { Editing } from "./useEditing";

interface Props {
  editing: Editing;
  onCopy: () => void;
  onEditPanel: (index: number) => void;
}

/** The bar of a dashboard that has changes, which also asks before they are left behind. */
export function Unsaved({ editing, onCopy, onEditPanel }: Props) {
  const { draft, saved, saving, undo, discard } = editing;
  const blocker = useBlocker({
    shouldBlockFn: ({ current, next }) => current.pathname !== next.pathname,
    withResolver: true,
  });
  const save = (overwrite = false) => saving.isPending || saving.mutate({ overwrite });
  const isInDialog = () => document.querySelector(".dialog") !== null;
  useKeys({ "Mod+s": () => isInDialog() || (saved ? save() : onCopy()) });

  const problem = saving.error instanceof Problem ? saving.error : undefined;
  const [isOvertaken, isGone] = [problem?.status === 409, problem?.status === 404];
  const faulty = Number(/^panels\[(\d+)/.exec(problem?.field ?? "")?.[1]);
  const message = () => {
    if (isOvertaken) return `${saved?.author} saved this dashboard while you were changing it.`;
    if (isGone) return "This dashboard has been deleted meanwhile.";
    const panel = draft.panels?.[faulty];
    if (panel) return `In “${panel.title ?? "Untitled panel"}”: ${problem?.message.replace(/^\S+: /, "")}`;
    if (saving.error) return sentence(saving.error.message);
    return saved
      ? "You have unsaved changes."
      : "A built-in dashboard stays as it is. Save a copy to keep your changes.";
  };

  return (
    <div className={classes("row wrap unsaved", saving.isError && "failed")}>
      <p role={saving.isError ? "alert" : "status"}>{message()}</p>
      {faulty >= 0 && <Button onClick={() => onEditPanel(faulty)}>Edit that panel</Button>}
      <Button icon={Undo2} look="quiet" onClick={undo}>
        Undo
      </Button>
      <Button onClick={discard}>{isOvertaken ? "Take theirs" : "Discard"}</Button>
      {(!saved || isOvertaken || isGone) && (
        <Button look="primary" onClick={onCopy}>
          Save a copy
        </Button>
      )}
      {saved && !isGone && (
        <Button
          look={isOvertaken ? "danger" : "primary"}
          aria-busy={saving.isPending}
          onClick={() => save(isOvertaken)}
        >
          {isOvertaken ? "Overwrite theirs" : "Save"}
        </Button>
      )}
      {blocker.status === "blocked" && (
        <FormDialog
          title="Leave without saving?"
          submit="Leave"
          danger
          local
          onSubmit={blocker.proceed}
          onClose={blocker.reset}
        >
          <p>Your changes to this dashboard will be lost.</p>
        </FormDialog>
      )}
    </div>
  );
}
