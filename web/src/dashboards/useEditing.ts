import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api } from "../api/client";
import { afterWrite, queryClient, read } from "../api/queries";
import { useProject } from "../api/session";
import { toast } from "../ui/Toast";
import type { Draft, Saved } from "./model";

export const dashboardQuery = (project: number, id: number) =>
  read("/projects/{project}/dashboards/{id}", { project, id });

/** What a file or a copy holds: no id, version or author. */
export const draftOf = ({ name, description, from, refresh, variables, panels }: Draft): Draft => ({
  name,
  description,
  from,
  refresh,
  variables,
  panels,
});

export type Editing = ReturnType<typeof useEditing>;

/** A dashboard with its unsaved changes. `saved` is absent for a built-in one, which can only be copied. */
export function useEditing(original: Draft, saved?: Saved) {
  const project = useProject().id;
  // The version is the one that the first change was made to, whatever has been read since.
  const [changes, setChanges] = useState<{ version?: number; drafts: Draft[] }>({ drafts: [] });
  const draft = changes.drafts.at(-1) ?? original;
  const isChanged = changes.drafts.length > 0;

  const saving = useMutation({
    async mutationFn({ overwrite }: { overwrite: boolean }) {
      const id = saved?.id ?? 0;
      const body = { ...draftOf(draft), version: overwrite ? undefined : changes.version };
      const stored = await api.put("/projects/{project}/dashboards/{id}", { project, id }, body);
      // With the draft's own panels, which keep their identities and so are not drawn afresh.
      queryClient.setQueryData(dashboardQuery(project, id).queryKey, { ...stored, panels: draft.panels });
      // What was changed while this was on its way is still to be saved.
      setChanges(({ drafts }) => ({ version: stored.version, drafts: drafts.slice(drafts.indexOf(draft) + 1) }));
      toast("Dashboard saved");
    },
    onSettled: () => void afterWrite(),
  });
  const keep = (drafts: Draft[]) => {
    if (!saving.isPending) saving.reset();
    setChanges({ version: isChanged ? changes.version : saved?.version, drafts });
  };

  return {
    draft,
    saved,
    isChanged,
    saving,
    change: (changed: Partial<Draft>) => keep([...changes.drafts, { ...draft, ...changed }]),
    undo: () => keep(changes.drafts.slice(0, -1)),
    discard: () => keep([]),
  };
}
