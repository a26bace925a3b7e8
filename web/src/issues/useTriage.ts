import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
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
export function useTriage(onDone?: (changed: ReadonlySet<number>) => void) {
  const project = useProject().id;
  const changing = useRef<ReadonlySet<number>>(new Set());
  const action = useMutation({
    async mutationFn({ ids, change, verb }: { ids: ReadonlySet<number>; change: Change; verb: string }) {
      try {
        await api.patch("/projects/{project}/issues", { project }, { ids: [...ids], ...change });
        await afterWrite();
        toast(`${verb} ${ids.size === 1 ? `#${[...ids][0]}` : counted(ids.size, "issue")}`);
        onDone?.(ids);
      } finally {
        changing.current = changing.current.difference(ids);
      }
    },
  });
  return {
    error: action.error,
    change(issues: Issue[], change: Change, verb: string) {
      const ids = new Set(issues.map(({ id }) => id));
      // Until the page has caught up, a second press would be aimed at what is about to leave it.
      if (!ids.isDisjointFrom(changing.current)) return;
      changing.current = changing.current.union(ids);
      action.mutate({ ids, change, verb });
    },
  };
}
