import { useQuery } from "@tanstack/react-query";
import { Link, useParams, useSearch } from "@tanstack/react-router";
import { LayoutDashboard, Plus } from "lucide-react";
import { useState } from "react";
import { Problem } from "../api/client";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { ScopeControls, UnreadableRange } from "../explore/SubjectBar";
import { useSubject } from "../explore/subject";
import { suggesterOf } from "../explore/suggestions";
import type { Query } from "../shell/address";
import { minute } from "../time/range";
import { Button } from "../ui/Button";
import { useKeys, useTitle } from "../ui/hooks";
import { Empty, Loaded } from "../ui/States";
import { keyOf } from "../ui/text";
import { CopyDialog, DashboardMenu } from "./DashboardMenu";
import { Grid } from "./Grid";
import { replaced } from "./layout";
import { listLink } from "./links";
import type { Draft, Panel, Saved } from "./model";
import { type PanelActions, PanelCard } from "./PanelCard";
import { newPanel, PanelEditor } from "./PanelEditor";
import { intervals, useRefresh } from "./refresh";
import { addressKey, addressText, type Scope, valuesIn } from "./scope";
import { Unsaved } from "./Unsaved";
import { dashboardQuery, useEditing } from "./useEditing";
import { VariableControl } from "./Variables";
import "./dashboards.css";

export function DashboardPage() {
  const project = useProject().id;
  const { dashboard: key = "" } = useParams({ strict: false });
  const isOwn = /^\d{1,15}$/.test(key);
  // A screen on the wall follows what others save.
  const own = useQuery({ ...dashboardQuery(project, Number(key)), enabled: isOwn, refetchInterval: minute });
  const builtIn = useQuery({ ...read("/projects/{project}/dashboards/built-in", { project }), enabled: !isOwn });
  const query = isOwn ? own : builtIn;
  const found = isOwn ? own.data : builtIn.data?.rows.find((row) => row.key === key);

  // Once it is here it stays, so that a failed read does not take unsaved changes with it.
  if (found) return <Dashboard key={`${project}/${key}`} original={found} saved={own.data} />;
  const isMissing = query.isSuccess || (query.error instanceof Problem && query.error.status === 404);
  return (
    <main className="scroll dashboard-body">
      {isMissing ? (
        <Empty icon={LayoutDashboard} title="No such dashboard here">
          <p>It may have been deleted, or belong to another project.</p>
          <Link className="button" {...listLink(project)}>
            All dashboards
          </Link>
        </Empty>
      ) : (
        <Loaded query={{ ...query, data: undefined }} lines={12}>
          {() => null}
        </Loaded>
      )}
    </main>
  );
}

function Dashboard({ original, saved }: { original: Draft; saved?: Saved }) {
  const { id: project, role } = useProject();
  const editing = useEditing(original, saved);
  const { draft, change } = editing;
  const { panels = [], variables = [] } = draft;
  useTitle(draft.name, "Dashboards");

  const address: Query = useSearch({ strict: false });
  const subject = useSubject<Query>({ ...address, from: address.from ?? draft.from, live: undefined });
  const { range, zoom, update } = subject;
  const scope: Scope = { project, range, zoom, variables, env: address.env, values: valuesIn(address, variables) };

  const [edited, edit] = useState<{ title: string; initial: Panel; onApply: (panel: Panel) => void }>();
  const [isCopying, setCopying] = useState(false);
  const interval = keyOf(intervals, address.refresh) ?? draft.refresh ?? "off";
  const followsClock = (address.to ?? "now").startsWith("now");
  useRefresh(followsClock && !edited ? interval : "off", subject.refresh);

  const mayEdit = role !== "viewer";
  // The edit is applied to the version that it began on, so that a save by someone else meanwhile is a conflict.
  const editPanel = (index: number) =>
    edit({
      title: panels[index] ? "Edit panel" : "New panel",
      initial: panels[index] ?? newPanel(),
      onApply: (panel) => apply(index, panel),
    });
  const addPanel = () => editPanel(panels.length);
  const enlargedIndex = Number(address.panel) - 1;
  const enlarged = panels[enlargedIndex];
  const shrink = () => update({ panel: undefined });
  useKeys({ Escape: enlarged && shrink, n: mayEdit ? addPanel : undefined });

  const actionsFor = (index: number): PanelActions => ({
    enlarge: () => update({ panel: String(index + 1) }),
    ...(mayEdit && {
      edit: () => editPanel(index),
      duplicate: () => change({ panels: panels.toSpliced(index + 1, 0, { ...panels[index] }) }),
      remove: () => change({ panels: panels.toSpliced(index, 1) }),
    }),
  });
  const apply = (index: number, panel: Panel) => {
    change({ panels: replaced(panels, index, panel) });
    edit(undefined);
    requestAnimationFrame(() =>
      document.querySelectorAll(".dashboard-cell")[index]?.scrollIntoView({ block: "nearest" }),
    );
  };

  const environmentsOf = panels.flatMap(({ queries = [] }) => queries).find(({ signal }) => signal)?.signal ?? "spans";
  const addButton = mayEdit && (
    <Button icon={Plus} onClick={addPanel}>
      <span className="not-on-phone">Add panel</span>
    </Button>
  );
  const refreshChoice = (
    <select
      aria-label="Refresh every"
      title="Refresh every"
      className="refresh-choice"
      disabled={!followsClock}
      value={followsClock ? interval : "off"}
      onChange={({ target }) => update({ refresh: target.value }, true)}
    >
      {Object.entries(intervals).map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );

  return (
    <main className="dashboard">
      <div className="dashboard-bar">
        <div className="row dashboard-name">
          <Link {...listLink(project, { env: address.env })} className="not-on-phone">
            Dashboards
          </Link>
          <h1 className="ellipsis" title={draft.description}>
            {draft.name}
          </h1>
          {!saved && <span className="badge">Built in</span>}
          <span className="row push">
            {addButton}
            <DashboardMenu editing={editing} onCopy={() => setCopying(true)} />
          </span>
        </div>
        <ScopeControls
          subject={subject}
          suggesterFor={(select) => suggesterOf({ signal: { name: environmentsOf }, select })}
          after={refreshChoice}
        />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div className="scroll dashboard-body" tabIndex={0}>
        {subject.isRangeUnreadable && <UnreadableRange />}
        {variables.length > 0 && (
          <fieldset className="row wrap dashboard-variables" aria-label="Variables">
            {variables.map((variable) => (
              <VariableControl
                key={variable.name}
                {...{ variable, scope }}
                onChange={(values) => update({ [addressKey(variable)]: addressText(values) })}
              />
            ))}
          </fieldset>
        )}
        {enlarged ? (
          <div className="dashboard-enlarged">
            <PanelCard
              panel={{ ...enlarged, width: 12 }}
              scope={scope}
              actions={{ shrink, edit: actionsFor(enlargedIndex).edit }}
            />
          </div>
        ) : panels.length > 0 ? (
          <Grid {...{ panels, scope, actionsFor }} onChange={mayEdit ? (panels) => change({ panels }) : undefined} />
        ) : (
          <Empty icon={LayoutDashboard} title="This dashboard has no panels yet">
            <p>A panel shows a search, a statistic, PromQL or SQL. Charts on other pages can be added from there.</p>
            {mayEdit && (
              <Button icon={Plus} look="primary" onClick={addPanel}>
                Add the first panel
              </Button>
            )}
          </Empty>
        )}
      </div>
      {editing.isChanged && <Unsaved editing={editing} onCopy={() => setCopying(true)} onEditPanel={editPanel} />}
      {isCopying && <CopyDialog draft={draft} onClose={() => setCopying(false)} />}
      {edited && <PanelEditor {...edited} scope={scope} onClose={() => edit(undefined)} />}
    </main>
  );
}
