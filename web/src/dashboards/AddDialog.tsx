import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { useState } from "react";
import { api } from "../api/client";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { useCarried } from "../shell/carried";
import type { SqlRequest } from "../sql/result";
import { FormDialog } from "../ui/Dialog";
import { Field, Select } from "../ui/Form";
import { preference } from "../ui/preference";
import { Loaded } from "../ui/States";
import { dashboardLink } from "./links";
import type { Panel } from "./model";

const lastChosen = preference<string>("dashboard", "");

const longestTitle = 200;

export interface Addition {
  panel: Panel;
  /** The values of its SQL's parameters, which become variables. */
  parameters?: SqlRequest["parameters"];
}

export default function AddDialog({ panel, parameters = {}, onClose }: Addition & { onClose: () => void }) {
  const project = useProject().id;
  const carried = useCarried();
  const dashboards = useQuery(read("/projects/{project}/dashboards", { project }));

  const add = async ({ title, dashboard, name = "" }: Partial<Record<string, string>>) => {
    const titled = { ...panel, title };
    const variables = Object.entries(parameters).map(([name, value]) => ({
      name,
      multiple: Array.isArray(value),
      default: [value].flat().map(String).filter(Boolean),
    }));
    const saved = Number(dashboard)
      ? await api.post(
          "/projects/{project}/dashboards/{id}/panels",
          { project, id: Number(dashboard) },
          { ...titled, variables },
        )
      : await api.post("/projects/{project}/dashboards", { project }, { name, variables, panels: [titled] });
    lastChosen.set(String(saved.id));
    return (
      <p>
        The panel is now on <Link {...dashboardLink(project, saved.id, carried)}>{saved.name}</Link>.
      </p>
    );
  };
  return (
    <FormDialog title="Add to dashboard" submit="Add" onSubmit={add} onClose={onClose}>
      <Field label="Title" name="title" maxLength={longestTitle} defaultValue={panel.title?.slice(0, longestTitle)} />
      <Loaded query={dashboards}>{({ rows }) => <Destination dashboards={rows} />}</Loaded>
    </FormDialog>
  );
}

function Destination({ dashboards }: { dashboards: { id: number; name: string }[] }) {
  const usual = dashboards.find(({ id }) => String(id) === lastChosen.get()) ?? dashboards[0];
  // An object lists keys that are integers by their value, not in the order of the names.
  const option = (id: number) => `${id}.0`;
  const [chosen, choose] = useState(usual ? option(usual.id) : "new");
  const options = Object.fromEntries(dashboards.map(({ id, name }) => [option(id), name]));
  return (
    <>
      <Select
        label="Dashboard"
        name="dashboard"
        options={{ ...options, new: "A new dashboard…" }}
        value={chosen}
        onChange={({ target }) => choose(target.value)}
      />
      {chosen === "new" && <Field label="Name of the new dashboard" name="name" required />}
    </>
  );
}
