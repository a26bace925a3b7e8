import { useNavigate } from "@tanstack/react-router";
import {
  ArrowDown,
  ArrowUp,
  BellPlus,
  CopyPlus,
  Ellipsis,
  Info,
  Maximize2,
  Minimize2,
  Pencil,
  Telescope,
  Trash2,
  TriangleAlert,
} from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { newAlertLink } from "../alerts/CreateAlert";
import { useProject } from "../api/session";
import { joinFields } from "../search/tokens";
import { IconButton } from "../ui/Button";
import { Menu, MenuItem, MenuSeparator } from "../ui/Menu";
import { Popover } from "../ui/Popover";
import { classes } from "../ui/text";
import { bindText } from "./binding";
import { exploreLink } from "./links";
import type { Panel } from "./model";
import { PanelContent, Prose } from "./PanelContent";
import { type Bound, inEnvironment, type Scope } from "./scope";
import { useAnswer } from "./useAnswer";
import "./panel.css";

/** What can be done to a panel. Those that the reader may not do are absent. */
export type PanelActions = Partial<
  Record<"enlarge" | "shrink" | "edit" | "duplicate" | "earlier" | "later" | "remove", () => void>
>;

interface Props {
  panel: Panel;
  scope: Scope;
  actions?: PanelActions;
  /** Goes before the title. */
  handle?: ReactNode;
}

export const titleOf = ({ title }: Panel, { values }: Scope) => bindText(title ?? "", values);

export function PanelCard({ panel, scope, actions, handle }: Props) {
  const [card, isInSight] = useInSight();
  const answering = useAnswer(panel, scope, isInSight);
  const [title, isText] = [titleOf(panel, scope), panel.type === "text"];
  const name = title || "Untitled panel";
  const description = bindText(panel.description ?? "", scope.values);
  const ignoresEnvironment = scope.env && panel.queries?.some(({ promql }) => promql && !/\$\{?env\b/.test(promql));
  const notes = [
    ...(answering.error ? [] : (answering.data?.notes ?? [])),
    ...(ignoresEnvironment ? ["Its PromQL does not use $env, so the chosen environment does not narrow it."] : []),
  ];
  return (
    <section ref={card} className={classes("dashboard-panel", isText ? "of-text" : "card")} aria-label={name}>
      <div className="dashboard-panel-head">
        {handle}
        <h2 className={title ? "ellipsis" : "unseen"} title={title}>
          {name}
        </h2>
        {description && !isText && (
          <Aside icon={Info} label={`About ${name}`}>
            <Prose text={description} />
          </Aside>
        )}
        {notes.length > 0 && (
          <Aside icon={TriangleAlert} label={`Notes on ${name}`} className="caveat" title={notes.join("\n")}>
            <Prose text={notes.join("\n")} />
          </Aside>
        )}
        {actions && <Actions {...{ name, panel, scope, actions }} query={answering.queries[0]} />}
      </div>
      {isText
        ? description && <Prose text={description} />
        : (isInSight || answering.data) && <PanelContent title={name} {...{ panel, scope, answering }} />}
    </section>
  );
}

/** A panel is read only while it is in sight or nearly so, so a long dashboard costs what one screen of it does. */
function useInSight() {
  const element = useRef<HTMLElement>(null);
  const [isInSight, setInSight] = useState(false);
  useEffect(() => {
    const options = { root: element.current?.closest(".scroll"), rootMargin: "200px" };
    const observer = new IntersectionObserver((seen) => setInSight(seen.at(-1)?.isIntersecting ?? false), options);
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return [element, isInSight] as const;
}

function Aside({ children, className, ...button }: Parameters<typeof IconButton>[0]) {
  return (
    <Popover label={button.label} trigger={<IconButton {...button} className={classes("small", className)} />}>
      {children}
    </Popover>
  );
}

function Actions(props: { name: string; panel: Panel; scope: Scope; actions: PanelActions; query?: Bound }) {
  const { name, panel, scope, actions, query } = props;
  const navigate = useNavigate();
  const mayAlert = useProject().role !== "viewer" && query && !query.sql;
  const item = (icon: typeof Pencil, label: string, act?: (() => void) | false) =>
    act && (
      <MenuItem icon={icon} onSelect={act}>
        {label}
      </MenuItem>
    );
  const createAlert = ({ promql, signal, q, agg, by = [] }: Bound) => {
    const rule = promql ? { promql } : { signal, q: inEnvironment(scope, q), agg, by: joinFields(by) };
    navigate(newAlertLink(scope.project, rule));
  };
  if (!query && !actions.edit) return null;
  return (
    <span className="row push panel-tools">
      {actions.edit && (
        <IconButton icon={Pencil} label={`Edit ${name}`} className="small panel-edit" onClick={actions.edit} />
      )}
      <Menu trigger={<IconButton icon={Ellipsis} label={`Actions for ${name}`} className="small" />}>
        {item(Maximize2, "Enlarge", query && actions.enlarge)}
        {item(Minimize2, "Show all panels", actions.shrink)}
        {item(Telescope, "Explore", query && (() => navigate(exploreLink(scope, query, panel.type === "events"))))}
        {item(BellPlus, "Create alert", mayAlert && (() => createAlert(query)))}
        {query && actions.edit && <MenuSeparator />}
        {item(Pencil, "Edit", actions.edit)}
        {item(CopyPlus, "Duplicate", actions.duplicate)}
        {item(ArrowUp, "Move earlier", actions.earlier)}
        {item(ArrowDown, "Move later", actions.later)}
        {item(Trash2, "Remove", actions.remove)}
      </Menu>
    </span>
  );
}
