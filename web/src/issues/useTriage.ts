import { useMutation } from "@tanstack/react-query";
import { api } from "../api/client";
import { afterWrite } from "../api/queries";
import { useProject } from "../api/session";
import { toast } from "../ui/Toast";
import { counted } from "../ui/text";
import type { Issue } from "./issue";

interface Change {
  status?: Issue["status"];
  in_next_release?: boolean;
  assignee?: number;
}

export type Triage = ReturnType<typeof useTriage>;

/** Changes issues, and says so. `onDone` follows once the page shows the change. */
export function useTriage(onDone?: () => void) {
  const project = useProject().id;
  const action = useMutation({
    async mutationFn(write: () => Promise<string>) {
      const said = await write();
      await afterWrite();
      toast(said);
      onDone?.();
    },
  });
  // Until the page has caught up, a second press would be aimed at what is about to leave it.
  const start = (write: () => Promise<string>) => void (action.isPending || action.mutate(write));
  return {
    error: action.error,
    change: (issues: Issue[], change: Change, verb: string) =>
      start(async () => {
        await api.patch("/projects/{project}/issues", { project }, { ids: issues.map(({ id }) => id), ...change });
        return `${verb} ${issues.length === 1 ? `#${issues[0]?.id}` : counted(issues.length, "issue")}`;
      }),
  };
}
