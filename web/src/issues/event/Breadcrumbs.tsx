import { useState } from "react";
import { isComposite, valueText } from "../../api/json";
import { levelColour } from "../../logs/levels";
import { withoutColours } from "../../logs/spans";
import { elapsedText, exactTimeText, zonePreference } from "../../time/format";
import { counted } from "../../ui/text";
import type { ErrorEvent } from "./event";
import { Text } from "./Pairs";
import { Part } from "./Part";

type Crumb = ErrorEvent["breadcrumbs"][number];

const fewShown = 8;

/** What happened before the error, the latest first. */
export function Breadcrumbs({ event: { breadcrumbs, time, attributes } }: { event: ErrorEvent }) {
  const [showsAll, showAll] = useState(false);
  const [typed, setTyped] = useState("");
  if (breadcrumbs.length === 0) return null;
  // Breadcrumbs keep the sender's clock even where the event's time was replaced.
  const happened = String(attributes["plimsoll.original_time"] ?? time);
  const matching = breadcrumbs
    .map((crumb, place) => ({ crumb, place }))
    .filter(({ crumb }) =>
      [crumb.category, crumb.level, crumb.message, dataText(crumb)]
        .join("\n")
        .toLowerCase()
        .includes(typed.toLowerCase()),
    )
    .reverse();
  const shown = showsAll ? matching : matching.slice(0, fewShown);
  const filter = breadcrumbs.length > fewShown && (
    <input
      type="search"
      aria-label="Filter the breadcrumbs"
      placeholder="Filter…"
      value={typed}
      onChange={({ target }) => setTyped(target.value)}
    />
  );
  return (
    <Part title="Breadcrumbs" tools={filter}>
      <ul className="crumbs">
        {shown.map(({ crumb, place }) => (
          <li key={place}>
            <span className="swatch" title={crumb.level} style={{ background: levelColour(crumb.level) }} />
            <b className={`level-${crumb.level}`}>{crumb.category || crumb.type}</b>
            <span className="crumb-text">
              <Text>{withoutColours(crumb.message)}</Text>
              {crumb.message && " "}
              <span className={crumb.message ? "muted" : undefined}>
                <Text>{dataText(crumb)}</Text>
              </span>
            </span>
            {crumb.time && <Distance time={crumb.time} from={happened} />}
          </li>
        ))}
      </ul>
      {matching.length === 0 && <p className="muted">Nothing matches.</p>}
      {shown.length < matching.length && (
        <button type="button" className="link more" onClick={() => showAll(true)}>
          Show {counted(matching.length - shown.length, "earlier breadcrumb")}
        </button>
      )}
    </Part>
  );
}

function dataText({ data }: Crumb): string {
  if (!isComposite(data)) return valueText(data ?? "");
  const { method, url, ...rest } = data;
  const pairs = Object.entries(rest).map(([name, value]) => `${name}=${valueText(value)}`);
  return [...[method, url].filter(Boolean).map(valueText), ...pairs].join(" ");
}

function Distance({ time, from }: { time: string; from: string }) {
  const ms = Date.parse(time) - Date.parse(from);
  return (
    <time className="muted nowrap" dateTime={time} title={exactTimeText(time, zonePreference.use())}>
      {ms > 0 ? "+" : ms < 0 && "−"}
      {elapsedText(Math.abs(ms))}
    </time>
  );
}
