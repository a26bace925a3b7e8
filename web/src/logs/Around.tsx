import { useQuery } from "@tanstack/react-query";
import { useLayoutEffect, useRef, useState } from "react";
import { api, Problem } from "../api/client";
import { valueText } from "../api/json";
import { eventCaching } from "../api/queries";
import { type Item, useExplorer } from "../explore/explorer";
import { fieldOf, signatureOf } from "../explore/fields";
import { isLiveId } from "../explore/useLiveItems";
import { itemsOf } from "../explore/useStoredItems";
import { term } from "../search/edit";
import { clockText, zonePreference } from "../time/format";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/States";
import { levelColour } from "./levels";
import { MessageLine } from "./Message";
import { type LogRow, logs } from "./signal";

const linesPerStep = 50;
const mostPerSide = 1000;

// The narrowest first, since the lines of one process are what explain each other.
const sourceFields = [
  "k8s.pod.name",
  "container.id",
  "service.instance.id",
  "host.name",
  "hostname",
  "host",
  "service",
  "trace_id",
];

/** The searches that a line's neighbours may be taken from, by their labels. */
function sourcesOf(row: LogRow): [label: string, search: string][] {
  const present = sourceFields.filter((field) => valueText(fieldOf(logs, row, field)));
  const same = present.map((field): [string, string] => [
    `Same ${field}`,
    term(field, valueText(fieldOf(logs, row, field))),
  ]);
  return [...same, ["All lines", ""]];
}

async function storedId(project: number, { id, row }: Item<LogRow>): Promise<string> {
  if (!isLiveId(id)) return id;
  const params = { project, q: term("service", row.service), from: row.time, sort: "time", limit: mostPerSide };
  const found = itemsOf(await api.get("/projects/{project}/logs", params)).find(
    (stored) => signatureOf(logs, stored.row) === signatureOf(logs, row),
  );
  if (!found) throw new Problem({ status: 503, detail: "this line is not searchable yet" });
  return found.id;
}

/** The lines before and after one, whatever the search. */
export function Around({ item }: { item: Item<LogRow> }) {
  const sources = sourcesOf(item.row);
  const [chosen, choose] = useState<string>();
  const [label, search = ""] = sources.find(([label]) => label === chosen) ?? sources[0] ?? [];
  return (
    <>
      <div className="row around-source">
        <select aria-label="Which lines" value={label} onChange={({ target }) => choose(target.value)}>
          {sources.map(([label]) => (
            <option key={label}>{label}</option>
          ))}
        </select>
        <code className="ellipsis muted">{search}</code>
      </div>
      <Neighbours key={item.id + search} item={item} search={search} />
    </>
  );
}

function Neighbours({ item, search }: { item: Item<LogRow>; search: string }) {
  const { selection, update } = useExplorer();
  const { project } = selection;
  const zone = zonePreference.use();
  const [sides, setSides] = useState({ before: linesPerStep, after: linesPerStep });
  const around = useQuery({
    queryKey: ["events", "around", project, item.id, search, sides],
    async queryFn({ signal }) {
      const row = await storedId(project, item);
      const page = await api.get("/projects/{project}/logs/around", { project, row, q: search, ...sides }, signal);
      return { ...page, items: itemsOf(page), centre: row };
    },
    ...eventCaching,
    gcTime: 0,
  });

  const centre = useRef<HTMLLIElement>(null);
  useLayoutEffect(() => {
    if (around.isSuccess) centre.current?.scrollIntoView({ block: "center" });
  }, [around.isSuccess]);

  const edge = (side: keyof typeof sides, hasMore: boolean, name: string) => (
    <li className="around-edge">
      {hasMore && sides[side] < mostPerSide ? (
        <Button
          look="quiet"
          aria-busy={around.isFetching}
          onClick={() => setSides({ ...sides, [side]: Math.min(mostPerSide, 2 * sides[side]) })}
        >
          Show {name} lines
        </Button>
      ) : hasMore ? (
        "Open a line here to go further."
      ) : (
        `No ${name} lines.`
      )}
    </li>
  );
  return (
    <Loaded query={around} lines={12}>
      {(data) => (
        <ul className="scroll around" aria-label="Lines around this one">
          {edge("before", data.more_before, "earlier")}
          {data.items.map(({ id, row }) => (
            <li
              key={id}
              ref={id === data.centre ? centre : undefined}
              aria-current={id === data.centre || undefined}
              style={{ borderLeftColor: levelColour(row.level) }}
            >
              <button type="button" onClick={() => update({ row: id, panel: undefined })}>
                <span className="muted">{clockText(Date.parse(row.time), zone)}</span>
                <span>
                  {(search === "" || search.startsWith("trace_id")) && <span className="muted">{row.service} </span>}
                  <MessageLine text={row.message} />
                </span>
              </button>
            </li>
          ))}
          {edge("after", data.more_after, "later")}
        </ul>
      )}
    </Loaded>
  );
}
