import { useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { Button } from "../ui/Button";
import { copy } from "../ui/Copy";
import { Credentials } from "./Credentials";
import { SourceMaps } from "./SourceMaps";

export function ErrorTracking() {
  const { id: project, role } = useProject();
  return (
    <>
      <Credentials
        title="DSNs"
        lead="Give one to any of Sentry's SDKs. It may be public, since it can only send in their protocol."
        noun="DSN"
        nameHint="Its events belong to the service of this name, unless they have a service tag."
        handOver="Give this to the SDK. It stays in the list."
        query={useQuery(read("/projects/{project}/dsns", { project }))}
        columns={[{ title: "DSN", cell: ({ dsn }) => <code>{dsn}</code> }]}
        create={async (name) => (await api.post("/projects/{project}/dsns", { project }, { name })).dsn}
        revoke={role === "admin" ? (id) => api.delete("/projects/{project}/dsns/{id}", { project, id }) : undefined}
        actions={({ name, dsn }) => (
          <Button look="quiet" aria-label={`Copy the DSN of ${name}`} onClick={() => copy(dsn)}>
            Copy
          </Button>
        )}
      />
      <SourceMaps />
    </>
  );
}
