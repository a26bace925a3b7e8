import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useSearch } from "@tanstack/react-router";
import { Bell, Plus } from "lucide-react";
import { useRef, useState } from "react";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { useFilterInAddress } from "../shell/useFilterInAddress";
import { Moment } from "../time/Moment";
import { Button } from "../ui/Button";
import { useKeys, useLinkKeys, useTitle } from "../ui/hooks";
import { Empty, Loaded } from "../ui/States";
import { Table } from "../ui/Table";
import { counted, countText, sentence } from "../ui/text";
import { newAlertLink } from "./CreateAlert";
import { AlertsFrame, alertLink, SilencedBadge, StateBadge, states } from "./parts";
import { type Alert, conditionText, formatFor, refetchInterval } from "./rule";

// The list is drawn again at each key and each refresh.
const rulesAtOnce = 100;

const worstFirst = Object.keys(states) as (keyof typeof states)[];

export function AlertsPage() {
  const { id: project, name, role } = useProject();
  const alerts = useQuery({ ...read("/projects/{project}/alerts", { project }), refetchInterval });
  const firing = alerts.data?.rows.filter(({ state }) => state === "firing").length;
  useTitle(firing ? `${firing} firing` : undefined, "Alerts", name);
  const add = role !== "viewer" && (
    <Link className="button primary" {...newAlertLink(project, {})}>
      <Plus /> <span className="not-on-phone">New alert</span>
    </Link>
  );
  return (
    <AlertsFrame action={add}>
      <Loaded query={alerts} lines={8}>
        {({ rows }) => (rows.length > 0 ? <Rules alerts={rows} /> : <NoRules />)}
      </Loaded>
    </AlertsFrame>
  );
}

function Rules({ alerts }: { alerts: Alert[] }) {
  const project = useProject().id;
  const [address, navigate] = [useSearch({ strict: false }), useNavigate()];
  const update = (change: typeof address) => navigate({ to: ".", search: { ...address, ...change }, replace: true });
  const [filter, setFilter] = useFilterInAddress();
  const [count, setCount] = useState(rulesAtOnce);
  const input = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => input.current?.focus() });
  useLinkKeys(".rules a");

  const matching = alerts.filter((alert) =>
    [alert.name, conditionText(alert), ...(alert.channels ?? [])]
      .join("\n")
      .toLowerCase()
      .includes(filter.trim().toLowerCase()),
  );
  const byState = Map.groupBy(matching, ({ state }): string => state);
  const listed = (address.state ? [address.state] : worstFirst).flatMap((state) => byState.get(state) ?? []);
  return (
    <div className="stack rules">
      <div className="row wrap">
        <input
          ref={input}
          type="search"
          aria-label="Find an alert"
          placeholder="Find by name, condition or channel…"
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
        />
        {worstFirst
          .filter((state) => byState.has(state) || state === address.state)
          .map((state) => (
            <Button
              key={state}
              look="quiet"
              aria-pressed={state === address.state}
              onClick={() => update({ state: state === address.state ? undefined : state })}
            >
              {states[state][0]}{" "}
              <span className={`badge ${states[state][1]}`}>{countText(byState.get(state)?.length ?? 0)}</span>
            </Button>
          ))}
      </div>
      <div className="card">
        <Table
          label="Rules"
          rows={listed.slice(0, count)}
          rowKey={({ id }) => id}
          empty="No alert matches."
          columns={[
            {
              title: "Alert",
              kind: "wide",
              cell: (alert) => (
                <div className="rule-cell">
                  <StateBadge state={alert.state} />
                  <div className="row wrap">
                    <Link {...alertLink(project, alert.id)} className="row-target">
                      {alert.name}
                    </Link>
                    <SilencedBadge until={alert.silenced_until} />
                  </div>
                  <small className="ellipsis">{conditionText(alert)}</small>
                  {alert.error && <small className="ellipsis bad">{sentence(alert.error)}</small>}
                </div>
              ),
            },
            { title: "Now", kind: "number", cell: standingText },
            { title: "Since", kind: "number", cell: ({ since }) => since && <Moment time={since} /> },
            { title: "Notifies", cell: (alert) => <Notified alert={alert} /> },
          ]}
        />
        {listed.length > count && (
          <Button look="quiet" className="more-rows" onClick={() => setCount(2 * count)}>
            Show more of the {countText(listed.length)}
          </Button>
        )}
      </div>
    </div>
  );
}

export function standingText(alert: Alert): string | undefined {
  if (alert.value != null) return formatFor(alert)(alert.value);
  const groups = alert.firing || alert.pending;
  return groups ? counted(groups, { issue: "issue" }[alert.kind as string] ?? "group") : undefined;
}

export function Notified({ alert: { channels = [], webhook } }: { alert: Alert }) {
  const names = webhook ? [...channels, "a webhook"] : channels;
  return names.length > 0 ? (
    <span className="notified">{names.join(", ")}</span>
  ) : (
    <span className="muted nowrap">Nobody</span>
  );
}

const starters = {
  "Error lines": { q: "level:>=error", by: "service", above: "10" },
  "Failing requests": {
    signal: "spans",
    q: "category:request",
    agg: "ratio(status:error)",
    by: "service",
    above: "5%",
  },
  "Slow requests": { signal: "spans", q: "category:request", agg: "p95(duration_ms)", by: "service", above: "1000" },
  "A service goes quiet": { kind: "absence", by: "service", window: "15m" },
  "New issues": { kind: "issue" },
  "LLM spend": { kind: "spend", period: "day", above: "100" },
};

function NoRules() {
  const { id, role } = useProject();
  return (
    <Empty icon={Bell} title="No alerts yet">
      <p>
        An alert watches a search, a statistic, metrics, issues or spend, and tells a channel when it fires and when it
        resolves.{" "}
        {role === "viewer" ? "A member can create one." : "Start from one of these, or from any search or chart."}
      </p>
      {role !== "viewer" && (
        <div className="row wrap">
          {Object.entries(starters).map(([name, rule]) => (
            <Link key={name} className="button" {...newAlertLink(id, { name, ...rule })}>
              {name}
            </Link>
          ))}
        </div>
      )}
    </Empty>
  );
}
