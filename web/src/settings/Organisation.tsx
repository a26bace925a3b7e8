import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { api } from "../api/client";
import { read } from "../api/queries";
import { useOrganisation, useSession } from "../api/session";
import { DeletedProjects } from "../erasure/Deletions";
import { useCreateProject } from "../shell/useNewProject";
import { Button } from "../ui/Button";
import { useFormDialog } from "../ui/Dialog";
import { Field, Form } from "../ui/Form";
import { Section } from "../ui/Section";
import { toast } from "../ui/Toast";
import { Credentials } from "./Credentials";

export function Organisation() {
  const { id: organisation, name } = useOrganisation();
  const { can_create_organisation } = useSession();
  const [dialog, openDialog] = useFormDialog();
  const createProject = useCreateProject();

  const rename = async ({ name = "" }) => {
    await api.patch("/organisation", { organisation }, { name });
    toast("Saved");
  };
  const askForAnother = () =>
    openDialog({
      title: "New organisation",
      submit: "Create",
      children: (
        <>
          <Field label="Name" name="name" required hint="It shares nothing with the others. You will be its admin." />
          <Field label="Its first project" name="project" required maxLength={200} defaultValue="default" />
        </>
      ),
      async onSubmit({ name = "", project = "" }) {
        const { id } = await api.post("/organisations", {}, { name });
        await createProject(id, project);
      },
    });

  const another = can_create_organisation && (
    <Button icon={Plus} onClick={askForAnother}>
      New organisation
    </Button>
  );
  return (
    <>
      <Section title="Organisation" lead="It holds members and projects." action={another} padded>
        <Form submit="Save" onSubmit={rename}>
          <Field label="Name" name="name" required defaultValue={name} />
        </Form>
      </Section>
      <Credentials
        title="Admin tokens"
        lead="For programs that manage the whole organisation. They can do everything, in every project."
        noun="token"
        query={useQuery(read("/tokens", { organisation }))}
        create={async (name) => (await api.post("/tokens", { organisation }, { name })).token}
        revoke={(id) => api.delete("/tokens/{id}", { organisation, id })}
      />
      <DeletedProjects />
      {dialog}
    </>
  );
}
