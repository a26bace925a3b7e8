import { createRootRoute, createRoute, createRouter, lazyRouteComponent, redirect } from "@tanstack/react-router";
import { queryClient } from "../api/queries";
import { type Session, sessionQuery } from "../api/session";
import { LogsPage } from "../logs/LogsPage";
import { parseQuery, type Query, writeQuery } from "./address";
import { Failure, NoProjects, NotFound } from "./DeadEnds";
import { lastProject, ProjectShell } from "./ProjectShell";

const root = createRootRoute({
  validateSearch: (search: Query) => search,
  beforeLoad: async () => ({ session: await queryClient.ensureQueryData(sessionQuery) }),
});

const accounts = () => import("../accounts/pages");
const signIn = createRoute({
  getParentRoute: () => root,
  path: "sign-in",
  component: lazyRouteComponent(accounts, "SignIn"),
});
const welcome = createRoute({
  getParentRoute: () => root,
  path: "welcome",
  component: lazyRouteComponent(accounts, "Welcome"),
});

const signedIn = createRoute({
  getParentRoute: () => root,
  id: "signed-in",
  beforeLoad({ context, location }) {
    if (!context.session.user)
      throw redirect({ to: "/sign-in", search: { next: location.href === "/" ? undefined : location.href } });
  },
});

const usualProject = ({ projects }: Session) =>
  projects.find(({ id }) => String(id) === lastProject.get()) ?? projects.find(({ demo }) => demo) ?? projects[0];

const home = createRoute({
  getParentRoute: () => signedIn,
  path: "/",
  component: NoProjects,
  beforeLoad({ context: { session } }) {
    const project = usualProject(session);
    if (project) throw redirect({ to: "/projects/$project/logs", params: { project: String(project.id) } });
  },
});

// The address that notices give, since they know no project.
const server = createRoute({
  getParentRoute: () => signedIn,
  path: "server/$section",
  component: NoProjects,
  beforeLoad({ context: { session }, params: { section }, search }) {
    const project = usualProject(session);
    if (project)
      throw redirect({
        to: "/projects/$project/server/$section",
        params: { project: String(project.id), section },
        search,
      });
  },
});

const deletion = createRoute({
  getParentRoute: () => signedIn,
  path: "organisations/$organisation/erasures/$erasure",
  component: lazyRouteComponent(() => import("../erasure/Deletions"), "DeletionPage"),
});

const project = createRoute({ getParentRoute: () => signedIn, path: "projects/$project", component: ProjectShell });
const inProject = { getParentRoute: () => project };

const activity = () => import("../activity/pages");
const alerts = () => import("../alerts/pages");
const dashboards = () => import("../dashboards/pages");
const issues = () => import("../issues/pages");
const llm = () => import("../llm/pages");
const services = () => import("../services/pages");

const projectPages = [
  createRoute({
    ...inProject,
    path: "/",
    beforeLoad({ params }) {
      throw redirect({ to: "/projects/$project/logs", params });
    },
  }),
  createRoute({ ...inProject, path: "logs", component: LogsPage }),
  createRoute({
    ...inProject,
    path: "traces/$trace",
    component: lazyRouteComponent(() => import("../trace/TracePage"), "TracePage"),
  }),
  createRoute({
    ...inProject,
    path: "traces",
    component: lazyRouteComponent(() => import("../spans/SpansPage"), "SpansPage"),
  }),
  createRoute({ ...inProject, path: "issues", component: lazyRouteComponent(issues, "IssuesPage") }),
  createRoute({ ...inProject, path: "issues/$issue", component: lazyRouteComponent(issues, "IssuePage") }),
  createRoute({ ...inProject, path: "errors", component: lazyRouteComponent(issues, "ErrorsPage") }),
  createRoute({ ...inProject, path: "errors/$event", component: lazyRouteComponent(issues, "EventPage") }),
  createRoute({ ...inProject, path: "services", component: lazyRouteComponent(services, "ServicesPage") }),
  createRoute({ ...inProject, path: "service", component: lazyRouteComponent(services, "ServicePage") }),
  createRoute({ ...inProject, path: "llm", component: lazyRouteComponent(llm, "OverviewPage") }),
  createRoute({ ...inProject, path: "llm/calls", component: lazyRouteComponent(llm, "CallsPage") }),
  createRoute({ ...inProject, path: "llm/calls/$call", component: lazyRouteComponent(llm, "CallPage") }),
  createRoute({ ...inProject, path: "llm/conversation", component: lazyRouteComponent(llm, "ConversationPage") }),
  createRoute({ ...inProject, path: "customers", component: lazyRouteComponent(activity, "CustomersPage") }),
  createRoute({ ...inProject, path: "customer", component: lazyRouteComponent(activity, "CustomerPage") }),
  createRoute({ ...inProject, path: "activity", component: lazyRouteComponent(activity, "EventsPage") }),
  createRoute({
    ...inProject,
    path: "metrics",
    component: lazyRouteComponent(() => import("../metrics/MetricsPage"), "MetricsPage"),
  }),
  createRoute({ ...inProject, path: "dashboards", component: lazyRouteComponent(dashboards, "DashboardsPage") }),
  createRoute({
    ...inProject,
    path: "dashboards/$dashboard",
    component: lazyRouteComponent(dashboards, "DashboardPage"),
  }),
  createRoute({ ...inProject, path: "alerts", component: lazyRouteComponent(alerts, "AlertsPage") }),
  createRoute({ ...inProject, path: "alerts/new", component: lazyRouteComponent(alerts, "NewAlertPage") }),
  createRoute({ ...inProject, path: "alerts/history", component: lazyRouteComponent(alerts, "HistoryPage") }),
  createRoute({ ...inProject, path: "alerts/silences", component: lazyRouteComponent(alerts, "SilencesPage") }),
  createRoute({ ...inProject, path: "alerts/$alert", component: lazyRouteComponent(alerts, "AlertPage") }),
  createRoute({ ...inProject, path: "alerts/$alert/edit", component: lazyRouteComponent(alerts, "EditAlertPage") }),
  createRoute({ ...inProject, path: "sql", component: lazyRouteComponent(() => import("../sql/SqlPage"), "SqlPage") }),
  createRoute({
    ...inProject,
    path: "find",
    component: lazyRouteComponent(() => import("../find/FindPage"), "FindPage"),
  }),
  createRoute({
    ...inProject,
    path: "setup",
    component: lazyRouteComponent(() => import("../setup/SetupPage"), "SetupPage"),
  }),
  createRoute({
    ...inProject,
    path: "settings/$section",
    component: lazyRouteComponent(() => import("../settings/SettingsPage"), "SettingsPage"),
  }),
  createRoute({
    ...inProject,
    path: "server/$section",
    component: lazyRouteComponent(() => import("../server/ServerPage"), "ServerPage"),
  }),
] as const;

export const router = createRouter({
  routeTree: root.addChildren([
    signIn,
    welcome,
    signedIn.addChildren([home, server, deletion, project.addChildren(projectPages)]),
  ]),
  parseSearch: parseQuery,
  stringifySearch: writeQuery,
  defaultPreload: "intent",
  defaultErrorComponent: Failure,
  defaultNotFoundComponent: NotFound,
});

declare module "@tanstack/react-router" {
  interface Register {
    router: typeof router;
  }
}
