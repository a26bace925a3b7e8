import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Plus } from "lucide-react";
import { api, type RowOf } from "../api/client";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { now } from "../time/clock";
import { parseTyped, spanText, wallClock, zonePreference } from "../time/format";
import { parseAgo, typedAgo } from "../time/range";
import { Button } from "../ui/Button";
import { useFormDialog } from "../ui/Dialog";
import { Checkbox, Field, Select } from "../ui/Form";
import { useTitle } from "../ui/hooks";
import { Panel } from "../ui/Panel";
import { Loaded } from "../ui/States";
import { Table } from "../ui/Table";
import { AlertsFrame, alertLink } from "./parts";
import { groupText, refetchInterval } from "./rule";

type Silence = RowOf<"/projects/{project}/silences">;
type Covered = Partial<Pick<Silence, "alert" | "group">>;

const useSilences = () =>
  useQuery({ ...read("/projects/{project}/silences", { project: useProject().id }), refetchInterval });
const useAlerts = () => useQuery(read("/projects/{project}/alerts", { project: useProject().id })).data?.rows ?? [];

export function SilencesPage() {
  const { name, role } = useProject();
  const [silencing, askToSilence] = useSilencing();
  useTitle("Silences", "Alerts", name);
  const add = role !== "viewer" && (
    <Button icon={Plus} look="primary" onClick={() => askToSilence({})}>
      <span className="not-on-phone">New silence</span>
    </Button>
  );
  return (
    <AlertsFrame action={add}>
      <div className="card">
        <Loaded query={useSilences()}>{({ rows }) => <SilenceTable silences={rows} />}</Loaded>
      </div>
      {silencing}
    </AlertsFrame>
  );
}

/** The silences that concern an alert, if there are any. */
export function Silences({ alert }: { alert: number }) {
  const silences = useSilences().data?.rows.filter((silence) => (silence.alert ?? alert) === alert) ?? [];
  if (silences.length === 0) return null;
  return (
    <Panel title="Silences">
      <SilenceTable silences={silences} />
    </Panel>
  );
}

function SilenceTable({ silences }: { silences: Silence[] }) {
  const { id: project, role } = useProject();
  const [alerts, zone] = [useAlerts(), zonePreference.use()];
  const [dialog, openDialog] = useFormDialog();
  const askToEnd = ({ id }: Silence) =>
    openDialog({
      title: "End this silence?",
      submit: "End it",
      children: <p>Whatever it covers and is still firing then notifies its channels.</p>,
      onSubmit: () => api.delete("/projects/{project}/silences/{id}", { project, id }),
    });
  return (
    <>
      <Table
        label="Silences"
        rows={silences}
        rowKey={({ id }) => id}
        empty="Nothing is silenced. A silence keeps alerts from notifying for a while, and they are still evaluated."
        columns={[
          {
            title: "Covers",
            kind: "wide",
            cell: ({ alert, group, comment, author, from }) => (
              <div className="lines-cell">
                <div className="row wrap">
                  {alert ? (
                    <Link {...alertLink(project, alert)}>
                      {alerts.find(({ id }) => id === alert)?.name ?? "An alert"}
                    </Link>
                  ) : (
                    "Every alert"
                  )}
                  <code>{groupText(group)}</code>
                  {Date.parse(from) > now() && <span className="badge">Planned</span>}
                </div>
                <small>{[author, comment].filter(Boolean).join(": ")}</small>
              </div>
            ),
          },
          {
            title: "When",
            kind: "number",
            cell: ({ from, until }) => spanText({ from: Date.parse(from), to: Date.parse(until) }, zone),
          },
          role !== "viewer" && {
            title: "Actions",
            kind: "buttons",
            cell: (silence) => (
              <Button look="quiet" onClick={() => askToEnd(silence)}>
                End
              </Button>
            ),
          },
        ]}
      />
      {dialog}
    </>
  );
}

/** Returns the open dialog to render, and a function that opens one. */
export function useSilencing() {
  const project = useProject().id;
  const [dialog, openDialog] = useFormDialog();
  const ask = (covered: Covered) =>
    openDialog({
      title: "Silence",
      submit: "Silence",
      children: <SilenceFields {...covered} />,
      async onSubmit({ alert, label = "", from = "", length = "", comment }, data) {
        const kept = Object.entries(covered.group ?? {}).filter(([name]) => data.getAll("kept").includes(name));
        await api.post(
          "/projects/{project}/silences",
          { project },
          {
            alert: covered.alert ?? (alert === "all" ? undefined : Number(alert?.slice(1))),
            group: Object.fromEntries([...kept, ...readLabel(label)]),
            ...readTimes(from, length),
            comment,
          },
        );
      },
    });
  return [dialog, ask] as const;
}

function readLabel(typed: string): [string, string][] {
  const [, name, value] = /^\s*([^=:]+?)\s*[=:]\s*"?(.*?)"?\s*$/.exec(typed) ?? [];
  if (name && value !== undefined) return [[name, value]];
  if (typed.trim()) throw new Error("write the group as a field and its value, such as service=checkout");
  return [];
}

function readTimes(from: string, length: string) {
  const zone = zonePreference.get();
  const start = from.trim() ? parseTyped(from, zone) : now();
  if (Number.isNaN(start))
    throw new Error(
      `“${from}” is not a time; write the year first, as in ${wallClock(now(), zone).slice(0, 16).replace("T", " ")}`,
    );
  const lasts = parseAgo(typedAgo(length) ?? "");
  const end = lasts ? start + lasts.count * lasts.unit.ms : parseTyped(length, zone);
  if (Number.isNaN(end))
    throw new Error("say how long with a number and a unit, such as 45m or 2 days, or give the time at which it ends");
  return { from: from.trim() ? new Date(start).toISOString() : undefined, until: new Date(end).toISOString() };
}

function SilenceFields({ alert, group }: Covered) {
  const alerts = useAlerts();
  return (
    <>
      {!alert && (
        <Select
          label="Alert"
          name="alert"
          required
          options={{
            "": "Choose…",
            all: "Every alert",
            ...Object.fromEntries(alerts.map(({ id, name }) => [`#${id}`, name])),
          }}
        />
      )}
      <Field
        label="For"
        name="length"
        defaultValue="2h"
        required
        autoComplete="off"
        hint="A length such as 30m or 2 days, or the time at which it ends."
      />
      {group ? (
        <fieldset className="field">
          <legend>Only groups with</legend>
          {Object.entries(group).map(([name, value]) => (
            <Checkbox key={name} name="kept" value={name} defaultChecked>
              <code className="ellipsis">{groupText({ [name]: value })}</code>
            </Checkbox>
          ))}
        </fieldset>
      ) : (
        <Field label="Only groups with" name="label" placeholder="Any, or as in: service=checkout" autoComplete="off" />
      )}
      <Field label="Starting" name="from" placeholder="Now, or a time for planned work" autoComplete="off" />
      <Field label="Why" name="comment" maxLength={2000} autoComplete="off" />
    </>
  );
}
