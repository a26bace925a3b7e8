import { Link } from "@tanstack/react-router";
import { allOf, exclude, only } from "../../search/edit";
import { day, rangeText } from "../../time/range";
import { Panel } from "../../ui/Panel";
import { ShareBar } from "../../ui/ShareBar";
import { Loaded } from "../../ui/States";
import { counted } from "../../ui/text";
import { useTargets } from "../links";
import { Cost } from "../marks";
import { dollarsText } from "../money";
import { useFigures } from "./figures";
import type { Page } from "./page";

const shownPrompts = 5;

/** The prompts that cost most in the last seven days, whatever the page's range. */
export function TopPrompts({ page }: { page: Page }) {
  const targets = useTargets();
  const { project, q } = page.selection;
  const week = rangeText({ from: page.moment - 7 * day, to: page.moment });
  const question = { project, ...week, q: allOf(q, exclude("", "prompt", "")), by: "prompt", limit: shownPrompts };
  const prompts = useFigures(question, { timed: false });
  const ofWeek = { from: "now-7d", to: undefined };
  const all = (
    <Link
      {...targets.overview({ ...ofWeek, q: page.q, by: "prompt" })}
      className="push"
      activeProps={{ "aria-current": undefined }}
    >
      All
    </Link>
  );
  return (
    <Panel title="Most expensive prompts of the week" aside={all}>
      <Loaded query={prompts} lines={9}>
        {({ rows }) =>
          rows.length === 0 ? (
            <p className="table-empty">
              No call of the last seven days names its prompt. Send <code>X-Plimsoll-Prompt</code>, or set{" "}
              <code>gen_ai.prompt.name</code> on its span.
            </p>
          ) : (
            <ol className="top-prompts">
              {rows.map((row) => (
                <li key={row.name}>
                  <Link {...targets.calls({ ...ofWeek, q: only(page.q, "prompt", row.name), sort: "-cost_usd" })}>
                    <b className="ellipsis">{row.name}</b>
                    <Cost {...row} />
                    <small>
                      {counted(row.count, "call")}
                      {row.each !== null && `, ${dollarsText(row.each)} each`}
                    </small>
                    <ShareBar part={row.cost} whole={rows[0]?.cost} />
                  </Link>
                </li>
              ))}
            </ol>
          )
        }
      </Loaded>
    </Panel>
  );
}
