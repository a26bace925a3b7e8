import { Link, Outlet, useNavigate, useParams } from "@tanstack/react-router";
import {
  ChevronsUpDown,
  CircleUser,
  Command,
  Keyboard,
  LogOut,
  Moon,
  Plug,
  Plus,
  Settings,
  Sun,
  UserRound,
} from "lucide-react";
import { lazy, Suspense, useEffect, useState } from "react";
import { ProjectContext, signOut, useIsOperator, useOrganisation, useProject, useSession } from "../api/session";
import { IdBox } from "../find/IdBox";
import { HealthMark } from "../server/HealthMark";
import { Button, IconButton } from "../ui/Button";
import { useKeys, usePhone } from "../ui/hooks";
import { Menu, MenuItem, MenuLabel, MenuSeparator } from "../ui/Menu";
import { Picker } from "../ui/Picker";
import { Popover } from "../ui/Popover";
import { preference } from "../ui/preference";
import { themePreference, useTheme } from "../ui/theme";
import { useCarried } from "./carried";
import { NotFound } from "./DeadEnds";
import mark from "./mark.svg";
import { PartialNotice } from "./PartialNotice";
import { useProjectChoices } from "./projectChoices";
import { useNewProject } from "./useNewProject";
import "./shell.css";

const Palette = lazy(async () => ({ default: (await import("./Palette")).Palette }));
const Shortcuts = lazy(async () => ({ default: (await import("./Palette")).Shortcuts }));

export const lastProject = preference<string>("project", "");

export function ProjectShell() {
  const wanted = useParams({ strict: false }).project;
  const project = useSession().projects.find(({ id }) => String(id) === wanted);
  useEffect(() => {
    if (project) lastProject.set(String(project.id));
  }, [project]);

  if (!project) return <NotFound />;
  // The key starts every page afresh, so that nothing of the last project lingers while the next one loads.
  return (
    <ProjectContext key={project.id} value={project}>
      <TopBar />
      <PartialNotice />
      <Outlet />
    </ProjectContext>
  );
}

function TopBar() {
  const { id, services } = useProject();
  const { user, version } = useSession();
  const params = { project: String(id) };
  const carrying = { params, search: useCarried(), activeOptions: { includeSearch: false } };
  const [navigate, isPhone, isOperator] = [useNavigate(), usePhone(), useIsOperator()];
  const showSettings = (section: string) => () =>
    navigate({ to: "/projects/$project/settings/$section", params: { ...params, section } });
  const [shown, show] = useState<"palette" | "shortcuts">();
  const close = () => show(undefined);
  useKeys({ "Mod+k": () => show(shown ? undefined : "palette"), "?": () => show("shortcuts") });
  const otherTheme = useTheme() === "dark" ? "light" : "dark";

  return (
    <header className="top-bar">
      <img src={mark} alt="Plimsoll" width={22} height={22} />
      <ProjectSwitcher />
      <nav aria-label="Pages">
        <Link to="/projects/$project/logs" {...carrying}>
          Logs
        </Link>
        <Link to="/projects/$project/traces" {...carrying}>
          Traces
        </Link>
        <Link to="/projects/$project/metrics" {...carrying}>
          Metrics
        </Link>
        <Link to="/projects/$project/issues" {...carrying}>
          Issues
        </Link>
        <Link to="/projects/$project/services" {...carrying} className="services-link">
          Services
        </Link>
        <Link to="/projects/$project/llm" {...carrying}>
          LLM
        </Link>
        <Link to="/projects/$project/customers" {...carrying} className="customers-link">
          Customers
        </Link>
        <Link to="/projects/$project/dashboards" {...carrying}>
          Dashboards
        </Link>
        <Link to="/projects/$project/alerts" {...carrying}>
          Alerts
        </Link>
        <Link to="/projects/$project/sql" {...carrying}>
          SQL
        </Link>
        {!services && (
          <Link to="/projects/$project/setup" params={params} className="secondary">
            Set-up
          </Link>
        )}
        <Link
          to="/projects/$project/settings/$section"
          params={{ ...params, section: "project" }}
          className="settings-link secondary"
        >
          Settings
        </Link>
      </nav>
      <div className="row push">
        {services && (
          <span className="badge not-on-phone ellipsis restriction" title={services.join(", ")}>
            Only {services.join(", ")}
          </span>
        )}
        <IdBox />
        <Button icon={Command} look="quiet" className="palette-button" onClick={() => show("palette")}>
          Go to… <kbd>{navigator.userAgent.includes("Mac") ? "⌘K" : "Ctrl K"}</kbd>
        </Button>
        {isOperator && <HealthMark />}
        <Menu trigger={<IconButton icon={CircleUser} label="Your account" />}>
          <MenuLabel>{user?.email}</MenuLabel>
          {isPhone && !services && (
            <MenuItem icon={Plug} onSelect={() => navigate({ to: "/projects/$project/setup", params })}>
              Set-up
            </MenuItem>
          )}
          {isPhone && (
            <MenuItem icon={Settings} onSelect={showSettings("project")}>
              Settings
            </MenuItem>
          )}
          <MenuItem icon={UserRound} onSelect={showSettings("account")}>
            Account
          </MenuItem>
          <MenuItem icon={otherTheme === "dark" ? Moon : Sun} onSelect={() => themePreference.set(otherTheme)}>
            Use the {otherTheme} theme
          </MenuItem>
          <MenuItem icon={Keyboard} onSelect={() => show("shortcuts")}>
            Keyboard shortcuts
          </MenuItem>
          <MenuItem icon={LogOut} onSelect={signOut}>
            Sign out
          </MenuItem>
          <MenuSeparator />
          <MenuLabel>Plimsoll {version}</MenuLabel>
        </Menu>
      </div>
      <Suspense>
        {shown === "palette" && <Palette onClose={close} />}
        {shown === "shortcuts" && <Shortcuts onClose={close} />}
      </Suspense>
    </header>
  );
}

function ProjectSwitcher() {
  const [project, organisation, choices] = [useProject(), useOrganisation(), useProjectChoices()];
  const [open, setOpen] = useState(false);
  const [dialog, askForProject] = useNewProject();
  const create = {
    label: "New project",
    group: organisation.name,
    id: "new",
    icon: Plus,
    choose: () => askForProject(organisation.id),
  };
  const trigger = (
    <Button look="quiet" className="project-switcher" aria-label={`Project: ${project.name}`}>
      <span className="ellipsis">{project.name}</span>
      <ChevronsUpDown />
    </Button>
  );
  const offered =
    organisation.role === "admin"
      ? choices.toSpliced(choices.findLastIndex(({ group }) => group === organisation.name) + 1, 0, create)
      : choices;
  return (
    <>
      <Popover label="Projects" trigger={trigger} open={open} onOpenChange={setOpen}>
        <Picker label="Find a project" choices={offered} onChosen={() => setOpen(false)} />
      </Popover>
      {dialog}
    </>
  );
}
