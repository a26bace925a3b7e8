import { useState } from "react";
import type { Project, Role } from "../api/session";
import { Checkbox, Field, Select } from "../ui/Form";
import type { Column } from "../ui/Table";

export interface Access {
  role: Role;
  projects?: number[];
  services?: string[];
}

const roles = { viewer: "Viewer", member: "Member", admin: "Admin" };

const roleHints = {
  viewer: "Reads, and changes nothing.",
  member: "Reads, saves searches, dashboards and alerts, and makes ingest keys.",
  admin: "Changes settings, keys and tokens. An admin of all projects also manages members.",
};

export const roleColumn: Column<Access> = { title: "Role", cell: ({ role }) => roles[role] };

export const servicesColumn: Column<Pick<Access, "services">> = {
  title: "Services",
  cell: ({ services }) => services?.join(", ") ?? <span className="muted">All</span>,
};

/** The fields of a form that say what someone may do. With `projects`, also where. */
export function AccessFields({ access, projects }: { access: Access; projects?: Project[] }) {
  const [role, setRole] = useState(access.role);
  const [isEverywhere, setEverywhere] = useState(!access.projects);
  return (
    <>
      <Select
        label="Role"
        name="role"
        options={roles}
        value={role}
        hint={roleHints[role]}
        onChange={({ target }) => setRole(target.value as Role)}
      />
      {projects && (
        <fieldset className="field">
          <legend>Projects</legend>
          <Checkbox checked={isEverywhere} onChange={({ target }) => setEverywhere(target.checked)}>
            All, including later ones
          </Checkbox>
          {!isEverywhere && <input type="hidden" name="some_projects" />}
          {!isEverywhere &&
            projects.map(({ id, name }) => (
              <Checkbox key={id} name="project" value={id} defaultChecked={access.projects?.includes(id)}>
                {name}
              </Checkbox>
            ))}
        </fieldset>
      )}
      {role !== "admin" && <ServicesField services={access.services} />}
    </>
  );
}

export const ServicesField = ({ services }: Pick<Access, "services">) => (
  <Field
    label="Only these services"
    name="services"
    defaultValue={services?.join(", ")}
    placeholder="All"
    autoComplete="off"
    hint="Exact names, with commas between them. Every read is limited to their records."
  />
);

export function readAccess(form: FormData): Access {
  const services = String(form.get("services") ?? "")
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
  const projects = form.has("some_projects") ? form.getAll("project").map(Number) : undefined;
  if (projects?.length === 0) throw new Error("choose at least one project");
  return { role: form.get("role") as Role, projects, services: services.length > 0 ? services : undefined };
}
