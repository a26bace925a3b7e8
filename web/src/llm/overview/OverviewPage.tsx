import { CreateAlert } from "../../alerts/CreateAlert";
import { useProject } from "../../api/session";
import { NoneMatching } from "../../explore/NoEvents";
import { SubjectBar, UnreadableRange } from "../../explore/SubjectBar";
import { suggesterOf } from "../../explore/suggestions";
import { useKeys, useTitle } from "../../ui/hooks";
import { Loaded } from "../../ui/States";
import { LlmNav } from "../LlmNav";
import { calls } from "../signal";
import { Breakdown, mostGroups } from "./Breakdown";
import { useFigures } from "./figures";
import { MonthlyCosts } from "./MonthlyCosts";
import { measures } from "./measures";
import { dimensions, usePage } from "./page";
import { Tiles } from "./Tiles";
import { TopPrompts } from "./TopPrompts";
import { Trend } from "./Trend";
import { Unpriced } from "./Unpriced";
import "./overview.css";

const clears = { search: {}, time: {} };

function after(options: object, current: string) {
  const names = Object.keys(options);
  return names[(names.indexOf(current) + 1) % names.length];
}

export function OverviewPage() {
  const page = usePage();
  useTitle(page.q, "LLM", useProject().name);
  useKeys({
    m: () => page.update({ show: after(measures, page.show) }, true),
    b: () => page.update({ by: after(dimensions, page.by) }, true),
  });
  const whole = useFigures(page.selection);
  const groups = useFigures({ ...page.selection, by: page.by, limit: mostGroups });
  const isEmpty = whole.data?.rows.every(({ count }) => count === 0);

  return (
    <>
      <LlmNav
        tools={
          <>
            <CreateAlert rule={{ kind: "spend", q: page.selection.q }} />
            <MonthlyCosts />
          </>
        }
      />
      <main className="explorer">
        <h1 className="unseen">LLM overview</h1>
        <SubjectBar
          subject={page}
          label="Search LLM calls"
          placeholder="Narrow, as in: customer:acme model:gpt-5*"
          suggesterFor={(select) => suggesterOf({ signal: calls, select })}
          clears={clears}
        />
        <div className="scroll llm-overview">
          {page.isRangeUnreadable && <UnreadableRange />}
          {whole.error || isEmpty ? (
            <Loaded query={whole}>{() => <NoneMatching signal={calls} subject={page} />}</Loaded>
          ) : (
            <>
              <Tiles page={page} whole={whole} />
              {Boolean(whole.data?.rows[0]?.unpriced) && <Unpriced page={page} />}
              <div className="llm-panels">
                <Trend page={page} groups={groups} />
                <TopPrompts page={page} />
              </div>
              <Breakdown page={page} groups={groups} whole={whole.data?.rows[0]} />
            </>
          )}
        </div>
      </main>
    </>
  );
}
