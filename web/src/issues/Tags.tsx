import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { useState } from "react";
import type { RowOf } from "../api/client";
import { readEvents } from "../api/queries";
import { useProject } from "../api/session";
import { paletteColour } from "../charts/series";
import { Swatch } from "../charts/TimeChart";
import { joinFields } from "../search/tokens";
import { Loaded } from "../ui/States";
import { counted, countText, percentText, shortText } from "../ui/text";
import { Fold } from "./event/Fold";
import { Part } from "./event/Part";
import { eventsMatching, type IssueDetails } from "./issue";

type Tag = RowOf<"/projects/{project}/issues/{id}/tags">;

const fewShown = 7;
// What most often tells where a fault lies.
const telling = ["release", "environment", "browser.name", "os.name", "transaction", "url", "server_name", "user"];
// With more values than this, a tag is a measure or an id, and its shares say little.
const manyValues = 20;

/** The usual suspects first, then the tags that divide the events, then those that do not. */
function rank({ field, distinct }: Tag): number {
  if (telling.includes(field)) return telling.indexOf(field);
  return telling.length + (distinct > manyValues ? 2 : Number(distinct === 1));
}

/** Which values the issue's events have, and how often. */
export function Tags({ issue: { id } }: { issue: IssueDetails }) {
  const [showsAll, showAll] = useState(false);
  const tags = useQuery({
    ...readEvents("/projects/{project}/issues/{id}/tags", { project: useProject().id, id }),
    staleTime: 0,
    refetchOnWindowFocus: false,
  });
  const basis = tags.data && `${tags.data.sampled ? "Estimated over" : "In"} ${counted(tags.data.total, "event")}`;
  return (
    <Part title="Tag values" tools={<small>{basis}</small>}>
      <Loaded query={tags} lines={6}>
        {({ rows, total }) => (
          <div>
            {rows
              .toSorted((a, b) => rank(a) - rank(b))
              .slice(0, showsAll ? undefined : fewShown)
              .map((tag) => (
                <Values key={tag.field} tag={tag} total={total} />
              ))}
            {!showsAll && rows.length > fewShown && (
              <button type="button" className="link more" onClick={() => showAll(true)}>
                Show all {rows.length} tags
              </button>
            )}
          </div>
        )}
      </Loaded>
    </Part>
  );
}

function Values({ tag: { field, values, distinct }, total }: { tag: Tag; total: number }) {
  const [top] = values;
  const summary = (
    <>
      <span className="ellipsis muted">{field}</span>
      <span className="ellipsis">{top?.value}</span>
      <span className="tag-share">{percentText((top?.count ?? 0) / total)}</span>
      <span className="tag-bar">
        {values.map(({ q, count }, index) => (
          <span key={q} style={{ width: `${(100 * count) / total}%`, background: paletteColour(index) }} />
        ))}
      </span>
    </>
  );
  return (
    <Fold className="tag" summary={summary}>
      <ul aria-label={`Values of ${field}`}>
        {values.map(({ value, count, q }, index) => (
          <li key={q}>
            <Link {...eventsMatching(q)} className="row" title={value}>
              <Swatch colour={paletteColour(index)} />
              <span className="ellipsis">{value || '""'}</span>
              <span className="push muted">{shortText(count)}</span>
              <span className="tag-share">{percentText(count / total)}</span>
            </Link>
          </li>
        ))}
        {distinct > values.length && (
          <li>
            <Link to="." search={{ tab: "events", view: "chart", by: joinFields([field]) }} className="row">
              <span className="link">Chart its {countText(distinct)} values</span>
            </Link>
          </li>
        )}
      </ul>
    </Fold>
  );
}
