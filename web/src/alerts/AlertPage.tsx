import { useMutation, useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams } from "@tanstack/react-router";
import { BellOff, Copy, Ellipsis, Pause, Pencil, Play, Trash2 } from "lucide-react";
import { api, type Reply } from "../api/client";
import { afterWrite, read } from "../api/queries";
import { useProject } from "../api/session";
import { Moment } from "../time/Moment";
import { Button, IconButton } from "../ui/Button";
import { useFormDialog } from "../ui/Dialog";
import { FactList } from "../ui/FactList";
import { Found } from "../ui/Found";
import { useTitle } from "../ui/hooks";
import { Menu, MenuItem } from "../ui/Menu";
import { Panel } from "../ui/Panel";
import { ErrorNote } from "../ui/States";
import { Table } from "../ui/Table";
import { capitalised } from "../ui/text";
import { Notified, standingText } from "./AlertsPage";
import { Deliveries } from "./Deliveries";
import { History } from "./History";
import { Preview, usePreview } from "./Preview";
import { AlertsFrame, DataLink, SilencedBadge, StateBadge } from "./parts";
import { conditionText, formatFor, groupText, refetchInterval, ruleOf } from "./rule";
import { Silences, useSilencing } from "./Silences";

type Details = Reply<"get", "/projects/{project}/alerts/{id}">;

export const useAlertInAddress = () => ({
  project: useProject().id,
  id: Number(useParams({ strict: false }).alert) || 0,
});

export function AlertPage() {
  const alert = useQuery({ ...read("/projects/{project}/alerts/{id}", useAlertInAddress()), refetchInterval });
  useTitle(alert.data?.name, "Alerts", useProject().name);
  return (
    <AlertsFrame>
      <Found noun="alert" query={alert}>
        {(alert) => <Standing alert={alert} />}
      </Found>
    </AlertsFrame>
  );
}

function Standing({ alert }: { alert: Details }) {
  const mayEdit = useProject().role !== "viewer";
  const preview = usePreview(ruleOf(alert), alert.id);
  const hasGroups = alert.groups.some(({ group }) => groupText(group));
  return (
    <div className="stack">
      <div className="section-head">
        <div className="alert-title">
          <div className="row wrap">
            <h2>{alert.name}</h2>
            <StateBadge state={alert.state} />
            <SilencedBadge until={alert.silenced_until} />
          </div>
          <p>{conditionText(alert)}</p>
        </div>
        {mayEdit && <Actions alert={alert} />}
      </div>
      {alert.error && (
        <ErrorNote error={new Error(`the query failed, so nothing resolves until it works: ${alert.error}`)} />
      )}
      {alert.description && <p className="alert-description">{alert.description}</p>}
      <FactList
        facts={{
          Now: standingText(alert) && (
            <DataLink link={hasGroups ? "" : (alert.groups[0]?.link ?? "")}>{standingText(alert)}</DataLink>
          ),
          Since: alert.since && <Moment time={alert.since} />,
          Severity: capitalised(alert.severity ?? ""),
          Notifies: <Notified alert={alert} />,
          "Checked every": alert.every,
          "Last checked": alert.evaluated && <Moment time={alert.evaluated} />,
          "Reads only": alert.services?.join(", "),
          "Saved by": alert.author,
        }}
      />
      {hasGroups && <Groups alert={alert} />}
      <Preview title="On past data" preview={preview} />
      <Silences alert={alert.id} />
      <Panel title="History">
        <History alert={alert.id} />
      </Panel>
      <Panel title="Deliveries">
        <Deliveries alert={alert.id} />
      </Panel>
    </div>
  );
}

function Actions({ alert }: { alert: Details }) {
  const [project, navigate] = [useProject().id, useNavigate()];
  const [one, params] = [
    { project, id: alert.id },
    { project: String(project), alert: String(alert.id) },
  ];
  const [silencing, askToSilence] = useSilencing();
  const [dialog, openDialog] = useFormDialog();
  const pausing = useMutation({
    mutationFn: (paused: boolean) =>
      api.put("/projects/{project}/alerts/{id}", one, { ...ruleOf(alert), paused, version: alert.version }),
    onSettled: afterWrite,
  });
  const askToDelete = () =>
    openDialog({
      title: `Delete “${alert.name}”?`,
      submit: "Delete",
      danger: true,
      children: (
        <p>
          Whatever it has firing is closed, and its channels are told. To stop it for a while, silence or pause it
          instead.
        </p>
      ),
      async onSubmit() {
        await api.delete("/projects/{project}/alerts/{id}", one);
        await navigate({ to: "/projects/$project/alerts", params });
      },
    });
  return (
    <div className="row wrap alert-actions">
      <Button icon={BellOff} onClick={() => askToSilence({ alert: alert.id })}>
        Silence
      </Button>
      <Link className="button" to="/projects/$project/alerts/$alert/edit" params={params}>
        <Pencil /> Edit
      </Link>
      <Menu trigger={<IconButton icon={Ellipsis} label="More actions" />}>
        <MenuItem icon={alert.paused ? Play : Pause} onSelect={() => pausing.mutate(!alert.paused)}>
          {alert.paused ? "Resume" : "Pause"}
        </MenuItem>
        <MenuItem
          icon={Copy}
          onSelect={() => navigate({ to: "/projects/$project/alerts/$alert/edit", params, search: { copy: "1" } })}
        >
          Duplicate
        </MenuItem>
        <MenuItem icon={Trash2} onSelect={askToDelete}>
          Delete
        </MenuItem>
      </Menu>
      {pausing.error && <ErrorNote error={pausing.error} />}
      {silencing}
      {dialog}
    </div>
  );
}

function Groups({ alert }: { alert: Details }) {
  const mayEdit = useProject().role !== "viewer";
  const [silencing, askToSilence] = useSilencing();
  const isIssue = alert.kind === "issue";
  return (
    <Panel title={isIssue ? "Issues" : "Groups"}>
      <div className="long-table">
        <Table
          label="Groups"
          rows={alert.groups}
          rowKey={({ group }) => JSON.stringify(group)}
          columns={[
            {
              title: isIssue ? "Issue" : "Group",
              kind: "wide",
              cell: ({ group, state, summary, link, silenced_until }) => (
                <div className="rule-cell">
                  <StateBadge state={state} />
                  <div className="row wrap">
                    <DataLink link={link}>{(!isIssue && groupText(group)) || summary}</DataLink>
                    <SilencedBadge until={silenced_until} />
                  </div>
                </div>
              ),
            },
            !isIssue && {
              title: "Value",
              kind: "number",
              cell: ({ value }) => value != null && formatFor(alert)(value),
            },
            { title: "Since", kind: "number", cell: ({ since }) => <Moment time={since} /> },
            mayEdit && {
              title: "Actions",
              kind: "buttons",
              cell: ({ group }) => (
                <IconButton
                  icon={BellOff}
                  label={`Silence ${groupText(group)}`}
                  onClick={() => askToSilence({ alert: alert.id, group })}
                />
              ),
            },
          ]}
        />
      </div>
      {silencing}
    </Panel>
  );
}
