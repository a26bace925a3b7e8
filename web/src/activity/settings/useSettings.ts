import { useQuery } from "@tanstack/react-query";
import { api, type Body, type Reply } from "../../api/client";
import { read } from "../../api/queries";
import { useProject } from "../../api/session";

const path = "/projects/{project}/activity/settings";

export type Settings = Reply<"get", typeof path>;

export function useSettings() {
  const { id: project, role } = useProject();
  return {
    settings: useQuery(read(path, { project })),
    mayEdit: role === "admin",
    /** A list is replaced whole, so it is read anew: an older copy would undo what someone else has changed. */
    async change(edit: (current: Settings) => Body<"put", typeof path>) {
      await api.put(path, { project }, edit(await api.get(path, { project })));
    },
  };
}
