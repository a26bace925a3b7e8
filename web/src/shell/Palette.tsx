import { useQuery } from "@tanstack/react-query";
import { useMatches, useNavigate } from "@tanstack/react-router";
import {
  Bell,
  Bookmark,
  Box,
  Boxes,
  Bug,
  ChartNoAxesGantt,
  ChartSpline,
  Database,
  Folder,
  HeartPulse,
  LayoutDashboard,
  LogOut,
  Network,
  Plug,
  ScanSearch,
  ScrollText,
  Search,
  Settings,
  Sparkles,
  SunMoon,
  Users,
} from "lucide-react";
import { Fragment, useState } from "react";
import { read } from "../api/queries";
import { signOut, useIsOperator, useProject } from "../api/session";
import { useFindId } from "../find/IdBox";
import { isPastedId } from "../find/id";
import { type ServerSection, serverLink, serverSections } from "../server/link";
import { useSections } from "../settings/sections";
import { Dialog } from "../ui/Dialog";
import { useSettled } from "../ui/hooks";
import { type Choice, Picker } from "../ui/Picker";
import { themePreference, themes } from "../ui/theme";
import { parseQuery, type Query } from "./address";
import { explorerPaths, useCarried } from "./carried";
import { useDefinitionChoices } from "./definitionChoices";
import { useProjectChoices } from "./projectChoices";

const pages = [
  { label: "Logs", icon: ScrollText, to: explorerPaths.logs, search: {} },
  { label: "Error lines", icon: ScrollText, to: explorerPaths.logs, search: { q: "level:>=error" } },
  {
    label: "Live tail",
    icon: ScrollText,
    to: explorerPaths.logs,
    search: { live: "1", from: undefined, to: undefined },
  },
  { label: "Patterns", icon: ScrollText, to: explorerPaths.logs, search: { view: "patterns" } },
  { label: "Traces", icon: ChartNoAxesGantt, to: explorerPaths.spans, search: {} },
  {
    label: "Slowest requests",
    icon: ChartNoAxesGantt,
    to: explorerPaths.spans,
    search: { q: "category:request", sort: "-duration_ms" },
  },
  { label: "Failing spans", icon: ChartNoAxesGantt, to: explorerPaths.spans, search: { q: "status:error" } },
  { label: "Metrics", icon: ChartSpline, to: explorerPaths.metrics, search: {} },
  { label: "Issues", icon: Bug, to: explorerPaths.issues, search: {} },
  { label: "My issues", icon: Bug, to: explorerPaths.issues, search: { q: "assigned:me" } },
  { label: "Errors of all issues", icon: Bug, to: explorerPaths.errors, search: {} },
  { label: "Services", icon: Boxes, to: "/projects/$project/services", search: {} },
  { label: "Service map", icon: Network, to: "/projects/$project/services", search: { view: "map" } },
  { label: "LLM overview", icon: Sparkles, to: "/projects/$project/llm", search: {} },
  { label: "LLM calls", icon: Sparkles, to: explorerPaths.llm, search: {} },
  { label: "Most expensive LLM calls", icon: Sparkles, to: explorerPaths.llm, search: { sort: "-cost_usd" } },
  { label: "LLM conversations", icon: Sparkles, to: "/projects/$project/llm", search: { by: "conversation" } },
  { label: "Customers by trouble", icon: Users, to: "/projects/$project/customers", search: {} },
  { label: "Customer activity", icon: Users, to: explorerPaths.activity, search: {} },
  {
    label: "Customers' failures that are yours to fix",
    icon: Users,
    to: explorerPaths.activity,
    search: { q: "level:error" },
  },
  { label: "Dashboards", icon: LayoutDashboard, to: "/projects/$project/dashboards", search: {} },
  { label: "Alerts", icon: Bell, to: "/projects/$project/alerts", search: {} },
  { label: "Firing alerts", icon: Bell, to: "/projects/$project/alerts", search: { state: "firing" } },
  { label: "Alert history", icon: Bell, to: "/projects/$project/alerts/history", search: {} },
  { label: "Silences", icon: Bell, to: "/projects/$project/alerts/silences", search: {} },
  { label: "SQL", icon: Database, to: "/projects/$project/sql", search: {} },
] as const;

/** Every page, saved search and project, from the keyboard. */
export function Palette({ onClose }: { onClose: () => void }) {
  const { id, services } = useProject();
  const params = { project: String(id) };
  const [navigate, isOperator] = [useNavigate(), useIsOperator()];
  const [typed, setTyped] = useState("");
  const saved = useQuery(read("/projects/{project}/searches", { project: id })).data?.rows ?? [];
  const lately = { project: id, from: "now-7d", limit: 1000, percentiles: false };
  const running = useQuery({ ...read("/projects/{project}/services", lately), enabled: typed !== "" }).data?.rows ?? [];
  const contains = useSettled(typed);
  const named = read("/projects/{project}/customers", { project: id, from: "now-7d", contains, limit: 5 });
  const customers = useQuery({ ...named, enabled: contains !== "" }).data?.rows ?? [];
  const carried = useCarried();
  const definitions = useDefinitionChoices(typed);
  const showLogs = (search: Query) => () => navigate({ to: "/projects/$project/logs", params, search });
  const find = useFindId();
  const findTyped = { label: `Find ${typed} everywhere`, group: "Search", icon: ScanSearch, choose: () => find(typed) };

  const choices: (Choice | false)[] = [
    ...pages.map(({ to, search, ...page }) => ({
      ...page,
      group: "Pages",
      choose: () => navigate({ to, params, search: { ...carried, ...search } }),
    })),
    !services && {
      label: "Set-up",
      group: "Pages",
      icon: Plug,
      choose: () => navigate({ to: "/projects/$project/setup", params }),
    },
    ...saved.map(({ id, name, signal, state }) => ({
      id,
      label: name,
      group: "Saved searches",
      icon: Bookmark,
      choose: () => navigate({ to: explorerPaths[signal], params, search: parseQuery(state) }),
    })),
    ...definitions,
    ...(typed ? running : []).map(({ group: { service = "" } }) => ({
      label: service,
      group: "Services",
      icon: Box,
      choose: () => navigate({ to: "/projects/$project/service", params, search: { ...carried, service } }),
    })),
    ...customers.map(({ customer, environment }) => ({
      id: `${customer}\n${environment}`,
      label: customer,
      detail: environment,
      group: "Customers",
      icon: Users,
      choose: () =>
        navigate({ to: "/projects/$project/customer", params, search: { ...carried, id: customer, environment } }),
    })),
    ...useProjectChoices().map((choice) => ({ ...choice, group: "Projects", icon: Folder })),
    ...useSections().map(({ section, title }) => ({
      label: title,
      group: "Settings",
      icon: Settings,
      choose: () => navigate({ to: "/projects/$project/settings/$section", params: { ...params, section } }),
    })),
    ...(isOperator ? Object.entries(serverSections) : []).map(([section, title]) => ({
      label: `Server ${title.toLowerCase()}`,
      group: "The whole server",
      icon: HeartPulse,
      choose: () => navigate(serverLink(id, section as ServerSection)),
    })),
    ...(["light", "dark", "system"] as const).map((theme) => ({
      label: `${themes[theme]} theme`,
      group: "You",
      icon: SunMoon,
      choose: () => themePreference.set(theme),
    })),
    { label: "Sign out", group: "You", icon: LogOut, choose: signOut },
    isPastedId(typed) && findTyped,
    typed !== "" && {
      label: `Search logs for ${typed}`,
      group: "Search",
      icon: Search,
      choose: showLogs({ q: typed }),
    },
    typed !== "" && {
      label: `Search spans for ${typed}`,
      group: "Search",
      icon: Search,
      choose: () => navigate({ to: explorerPaths.spans, params, search: { ...carried, q: typed } }),
    },
    typed !== "" && {
      label: `Search issues for ${typed}`,
      group: "Search",
      icon: Search,
      choose: () => navigate({ to: explorerPaths.issues, params, search: { ...carried, q: typed } }),
    },
    typed !== "" && !isPastedId(typed) && findTyped,
  ];
  return (
    <Dialog title="Go to" bare onClose={onClose}>
      <Picker
        label="Go to a page, project or search"
        choices={choices.filter((choice) => choice !== false)}
        onType={setTyped}
        onChosen={onClose}
      />
    </Dialog>
  );
}

const shortcuts = {
  "/": "Search",
  "⌘K or Ctrl K": "Go to a page, project or saved search",
  j: "Next line or span",
  k: "Previous line or span",
  t: "Open the trace of the line or span",
  Esc: "Leave the search bar, or close the details",
  i: "Find any id",
  l: "Start or stop the live tail",
  r: "Refresh",
  z: "Zoom out",
  "?": "This list",
};

const traceShortcuts = {
  "j, k": "Next or previous row",
  "←, →": "Collapse or expand the span",
  "[, ]": "Collapse or expand all",
  "/": "Find in this trace",
  "n, N": "Next or previous match",
  "e, E": "Next or previous error",
  c: "Show only the critical path",
  l: "Hide or show the logs",
  "f, z": "Zoom to the span, or to the whole trace",
  r: "Refresh",
  Esc: "Close the details",
};

const triageShortcuts = {
  "e, E": "Resolve, or resolve in the next release",
  m: "Ignore",
  u: "Reopen",
  a: "Assign",
};

const callShortcuts = { t: "Open the trace of the call", c: "Open its conversation" };

const shortcutsByPage: Partial<Record<string, Record<string, string>>> = {
  "/projects/$project/llm": {
    "/": "Search",
    "j, k": "Next or previous row",
    Enter: "Open its calls",
    "m, b": "Chart the next figure, or break down by the next field",
    "r, z": "Refresh, or zoom out",
  },
  "/projects/$project/llm/calls": {
    "/": "Search",
    "j, k": "Next or previous call",
    o: "Open it on a page of its own",
    ...callShortcuts,
    Esc: "Close the details",
    l: "Start or stop the live tail",
    "r, z": "Refresh, or zoom out",
  },
  "/projects/$project/llm/calls/$call": callShortcuts,
  "/projects/$project/llm/conversation": { "j, k": "Next or previous call", Enter: "Open it", r: "Refresh" },
  "/projects/$project/metrics": {
    "/": "Write PromQL",
    "Tab, Ctrl Space": "Take a suggestion, or ask for some",
    "Enter, Shift Enter": "Run the query, or start a new line",
    "j, k": "Next or previous metric",
    "r, z": "Refresh, or zoom out",
  },
  "/projects/$project/dashboards/$dashboard": {
    n: "Add a panel",
    "⌘S or Ctrl S": "Save",
    Esc: "Leave an enlarged panel",
    "r, z": "Refresh, or zoom out",
  },
  "/projects/$project/sql": {
    "/": "Edit the query",
    "⌘Enter or Ctrl Enter": "Run it",
    "Tab, Ctrl Space": "Take a suggestion, or ask for some",
    "r, z": "Run it again, or zoom out",
  },
  "/projects/$project/alerts": { "/": "Find an alert", "j, k": "Next or previous alert", Enter: "Open it" },
  "/projects/$project/customers": {
    "/": "Filter",
    "j, k": "Next or previous customer",
    Enter: "Open their page",
    "r, z": "Refresh, or zoom out",
  },
  "/projects/$project/traces/$trace": traceShortcuts,
  "/projects/$project/issues": {
    "/": "Search",
    "j, k": "Next or previous issue",
    Enter: "Open it",
    x: "Select it",
    ...triageShortcuts,
    M: "Merge the selected issues",
    Esc: "Clear the selection",
    r: "Refresh",
  },
  "/projects/$project/issues/$issue": {
    "j, k": "Older or newer event",
    "t, l": "Open its trace, or its logs",
    ...triageShortcuts,
    c: "Comment",
  },
};

export function Shortcuts({ onClose }: { onClose: () => void }) {
  const page = useMatches().at(-1)?.fullPath ?? "";
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl className="shortcuts">
        {Object.entries(shortcutsByPage[page] ?? shortcuts).map(([keys, action]) => (
          <Fragment key={keys}>
            <dt>
              <kbd>{keys}</kbd>
            </dt>
            <dd>{action}</dd>
          </Fragment>
        ))}
      </dl>
    </Dialog>
  );
}
