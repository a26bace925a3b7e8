import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { api } from "../../api/client";
import { read } from "../../api/queries";
import { useProject } from "../../api/session";
import { Credentials } from "../../settings/Credentials";
import { Allowlist } from "./Allowlist";
import { Brand } from "./Brand";

export function CustomerPageSettings() {
  const { id, role, services } = useProject();
  const snippets = !services && (
    <>
      <Link to="/projects/$project/setup" params={{ project: String(id) }} search={{ send: "activity" }}>
        Set-up
      </Link>{" "}
      has the tag.
    </>
  );
  return (
    <>
      <Brand />
      <Allowlist
        setting="embed_origins"
        title="Sites that may embed it"
        lead={<>The hosted page needs no entry here. {snippets}</>}
        noun="origin"
        example="https://app.example.com"
        hint="A scheme and a host, with a port if it needs one. There are no wildcards."
        empty="No site may embed it."
        onceDeleted="The page stops working on that site."
      />
      {role === "admin" && <Minters />}
    </>
  );
}

function Minters() {
  const project = useProject().id;
  return (
    <Credentials
      title="Minting credentials"
      lead="Your server mints each customer's token with one, and it can do nothing else. Keep it out of browsers: it opens any customer's page. Revoking it ends its tokens too."
      noun="credential"
      query={useQuery(read("/projects/{project}/minters", { project }))}
      create={async (name) => (await api.post("/projects/{project}/minters", { project }, { name })).key}
      revoke={(id) => api.delete("/projects/{project}/minters/{id}", { project, id })}
    />
  );
}
