import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { api } from "../api/client";
import { afterWrite, read } from "../api/queries";
import { useProject } from "../api/session";

/** A DSN for the snippets. It is no secret, so the project's newest will do; if there is none, one is made. */
export function useSetupDsn() {
  const { id: project, name, role, services } = useProject();
  const mayCreate = role !== "viewer" && !services;
  const dsns = useQuery({ ...read("/projects/{project}/dsns", { project }), enabled: mayCreate });
  const creation = useMutation({
    mutationFn: () => api.post("/projects/{project}/dsns", { project }, { name }),
    onSuccess: afterWrite,
  });

  const dsn = dsns.data?.rows.toSorted((a, b) => a.id - b.id).at(-1);
  const { mutate: create, isIdle } = creation;
  const isDue = dsns.isSuccess && !dsn && isIdle;
  useEffect(() => {
    if (isDue) create();
  }, [isDue, create]);

  return {
    dsn,
    mayCreate,
    create,
    isCreating: dsns.isLoading || creation.isPending,
    error: creation.error ?? dsns.error,
  };
}
