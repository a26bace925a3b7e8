import type { ReactNode } from "react";
import { Sparkline } from "../../charts/Sparkline";
import { ErrorShare, latencyText } from "../../services/figures";
import { ErrorNote, Loaded } from "../../ui/States";
import { counted, countText, shortText } from "../../ui/text";
import { Cost } from "../marks";
import { dollarsText } from "../money";
import { type Figures, useFigures } from "./figures";
import { measures, measureText } from "./measures";
import type { Page } from "./page";

type Tile = { figure?: ReactNode; note: string };

function tilesOf(all: Figures): Record<keyof typeof measures, Tile> {
  return {
    spend: {
      figure: <Cost {...all} unpriced={all.cost === null ? all.unpriced : 0} />,
      note: all.unpriced > 0 ? `and ${counted(all.unpriced, "unpriced call")}` : "",
    },
    calls: { figure: countText(all.count), note: all.each === null ? "" : `${dollarsText(all.each)} each` },
    tokens: { note: `${shortText(all.tokensIn)} in, ${shortText(all.tokensOut)} out` },
    latency: { note: `median ${latencyText(all.p50)}` },
    first: { note: `median ${latencyText(all.firstP50)}` },
    errors: { figure: <ErrorShare {...all} />, note: counted(all.errors, "failed call") },
    cache: { note: `${shortText(all.cached)} tokens read` },
  };
}

/** The figures of all the calls. Each is also the way to chart it. */
export function Tiles({ page, whole }: { page: Page; whole: ReturnType<typeof useFigures> }) {
  const steps = useFigures(page.overTime).data?.rows;
  const tile = (name: keyof typeof measures, all: Figures) => {
    const [measure, { figure, note }] = [measures[name], tilesOf(all)[name]];
    return (
      <button
        key={name}
        type="button"
        className="card tile"
        aria-pressed={name === page.show}
        aria-busy={measure.isTimed && whole.timing.isPending}
        onClick={() => page.update({ show: name }, true)}
      >
        <span className="muted">{measure.title}</span>
        <b>{figure ?? measureText(measure, all)}</b>
        <small className="ellipsis">{note}</small>
        <Sparkline
          label={`${measure.title} over time`}
          values={steps?.map((step) => measure.of(step) ?? 0) ?? [0]}
          colour={name === page.show ? "var(--accent)" : "var(--line-strong)"}
        />
      </button>
    );
  };
  return (
    <Loaded query={whole} lines={4}>
      {({ rows: [all] }) => (
        <>
          <section className="tiles" aria-label="Figures">
            {all && (Object.keys(measures) as (keyof typeof measures)[]).map((name) => tile(name, all))}
          </section>
          {whole.timing.error && (
            <ErrorNote error={new Error(`the latencies are missing: ${whole.timing.error.message}`)} />
          )}
        </>
      )}
    </Loaded>
  );
}
