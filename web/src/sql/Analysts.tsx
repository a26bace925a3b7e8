import { useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { readAccess, ServicesField, servicesColumn } from "../settings/Access";
import { Credentials } from "../settings/Credentials";

export function Analysts() {
  const project = useProject().id;
  const query = useQuery(read("/projects/{project}/analysts", { project }));
  const { port, tls } = query.data ?? {};
  const where = port
    ? `Choose the native protocol and port ${port}, ${tls ? "with" : "without"} TLS.`
    : query.data && "The server's SQL port is off: start it with --sql-listen.";
  return (
    <Credentials
      title="SQL analysts"
      lead={`Read-only ClickHouse accounts for Grafana and SQL tools, which see this project's views as a viewer does. ${where ?? ""}`}
      noun="analyst"
      handOver={`Copy the password now. It is not shown again. The list has its user. ${where ?? ""}`}
      query={query}
      columns={[{ title: "User", cell: ({ user }) => <code>{user}</code> }, servicesColumn]}
      fields={<ServicesField />}
      create={async (name, form) => {
        const { services } = readAccess(form);
        return (await api.post("/projects/{project}/analysts", { project }, { name, services })).password;
      }}
      revoke={(id) => api.delete("/projects/{project}/analysts/{id}", { project, id })}
    />
  );
}
