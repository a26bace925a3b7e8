import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { api } from "../api/client";
import { queryClient } from "../api/queries";
import { sessionQuery, useProject } from "../api/session";
import { Button } from "../ui/Button";
import { Section } from "../ui/Section";
import { Confirm } from "./Confirm";
import { deletionLink } from "./Deletions";

export function DeleteProject() {
  const { id: project, organisation, name } = useProject();
  const navigate = useNavigate();
  const [isAsking, setAsking] = useState(false);
  const remove = async () => {
    const { id } = await api.delete("/projects/{project}", { project });
    await navigate({ ...deletionLink(organisation, id), replace: true });
    await queryClient.refetchQueries(sessionQuery); // that page does not watch it, and its way on must not lead back here
  };
  return (
    <Section title="Delete the project" padded>
      <div className="section-head">
        <p>Its keys stop working at once. Its data, dashboards, alerts and settings are then erased for good.</p>
        <Button onClick={() => setAsking(true)}>Delete…</Button>
      </div>
      {isAsking && (
        <Confirm
          title={`Delete ${name}?`}
          request={{ project: true }}
          word={name}
          submit="Delete the project"
          onConfirm={remove}
          onClose={() => setAsking(false)}
        >
          <p>Whatever still sends to project {project} will be refused, and its id is never used again.</p>
        </Confirm>
      )}
    </Section>
  );
}
