import { Link } from "@tanstack/react-router";
import { AppWindow, Layers, Monitor, Rocket, Server, UserRound } from "lucide-react";
import { valueText } from "../../api/json";
import { isSearchable } from "../../explore/fields";
import { term } from "../../search/edit";
import { eventsMatching } from "../issue";
import type { ErrorEvent } from "./event";
import { isEmpty, Text } from "./Pairs";
import { Part } from "./Part";

/** Whom it happened to and where, in one line. */
export function Highlights({ event: { user, release, environment, attributes, resource } }: { event: ErrorEvent }) {
  const known = [
    { name: "User", icon: UserRound, value: user.email ?? user.username ?? user.id ?? user.ip_address },
    { name: "Release", icon: Rocket, value: release },
    { name: "Environment", icon: Layers, value: environment },
    { name: "Browser", icon: AppWindow, value: attributes.browser },
    { name: "Operating system", icon: Monitor, value: attributes.os },
    {
      name: "Server",
      icon: Server,
      value: attributes.server_name ?? resource["k8s.pod.name"] ?? resource["host.name"],
    },
  ].filter(({ value }) => !isEmpty(value));
  if (known.length === 0) return null;
  return (
    <ul className="row wrap highlights" aria-label="Highlights">
      {known.map(({ name, icon: Icon, value }) => (
        <li key={name} className="row" title={name}>
          <Icon aria-label={name} /> <span className="ellipsis">{valueText(value)}</span>
        </li>
      ))}
    </ul>
  );
}

export function EventTags({ event }: { event: ErrorEvent }) {
  const { service, environment, release, level, resource, attributes } = event;
  const repeats = new Map<string, unknown>([
    ["service.name", service],
    ["service.version", release],
    ["deployment.environment.name", environment],
  ]);
  const tags = Object.entries({ ...resource, ...attributes, service, environment, release, level })
    .filter(([name, value]) => !isEmpty(value) && repeats.get(name) !== value)
    .sort(([a], [b]) => a.localeCompare(b));
  return (
    <Part title="Tags">
      <dl className="event-tags">
        {tags.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              {isSearchable(value) ? (
                <Link {...eventsMatching(term(name, valueText(value)))} title="Show the events that have it">
                  {valueText(value)}
                </Link>
              ) : (
                <Text>{valueText(value)}</Text>
              )}
            </dd>
          </div>
        ))}
      </dl>
    </Part>
  );
}
