import { useMemo } from "react";
import { ChartWithLegend } from "../charts/Legend";
import { paletteColour } from "../charts/series";
import { TimeChart } from "../charts/TimeChart";
import { Trendline } from "../charts/Trendline";
import { ResultTable } from "../sql/ResultTable";
import { Loaded } from "../ui/States";
import { classes } from "../ui/text";
import type { Answer, AnswerOf } from "./answers";
import { formatIn, severityOf, shapeOf, thresholdsOf, unitOf } from "./look";
import type { Panel } from "./model";
import type { Scope } from "./scope";
import { Events, Groups } from "./Tables";
import type { Answering } from "./useAnswer";

interface Props {
  title: string;
  panel: Panel;
  scope: Scope;
}

export function PanelContent({ answering, ...props }: Props & { answering: Answering }) {
  return (
    <Loaded query={answering} lines={props.panel.type === "number" ? 1 : 4}>
      {(answer) =>
        isEmpty(answer) ? <p className="panel-empty">No data in this range.</p> : <Content {...props} answer={answer} />
      }
    </Loaded>
  );
}

function isEmpty(answer: Answer): boolean {
  switch (answer.kind) {
    case "chart":
      return answer.timeline.series.every(({ values }) => values.every((value) => value === null));
    case "figures":
      return answer.figures.every(({ value }) => value === null);
    case "groups":
      return answer.rows.length === 0;
    case "rows":
      return answer.result.rows.length === 0;
    case "events":
      return answer.items.length === 0;
  }
}

function Content({ answer, ...props }: Props & { answer: Answer }) {
  switch (answer.kind) {
    case "chart":
      return <Chart {...props} answer={answer} />;
    case "figures":
      return <Figures panel={props.panel} answer={answer} />;
    case "groups":
      return <Groups {...props} answer={answer} />;
    case "rows":
      return <ResultTable result={answer.result} />;
    case "events":
      return <Events title={props.title} answer={answer} />;
  }
}

function Chart({ title, panel, scope, answer }: Props & { answer: AnswerOf<"chart"> }) {
  const { queries } = answer.question;
  const unit = unitOf(panel, queries[0]);
  const timeline = useMemo(() => ({ ...answer.timeline, format: unit && formatIn({ unit }) }), [answer.timeline, unit]);
  const needsNoLegend =
    timeline.series.length === 1 && /^(Value|count|\w+\(.*\))$/.test(timeline.series[0]?.name ?? "");
  const Drawing = needsNoLegend ? TimeChart : ChartWithLegend;
  return (
    <Drawing
      label={`${title} over time`}
      timeline={timeline}
      shape={shapeOf(panel, queries)}
      thresholds={thresholdsOf(panel)}
      onSelect={scope.zoom}
    />
  );
}

function Figures({ panel, answer: { figures } }: { panel: Panel; answer: AnswerOf<"figures"> }) {
  const isNamed = figures.length > 1 || Object.keys(figures[0]?.group ?? {}).length > 0;
  return (
    <ul className={classes("panel-figures", figures.length > 1 && "several")} tabIndex={isNamed ? 0 : undefined}>
      {figures.map(({ name, value, query, trend }, index) => {
        const severity = severityOf(panel, value);
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: two figures may share a name
          <li key={index} className={severity}>
            <p>
              {isNamed && (
                <small className="ellipsis" title={name}>
                  {name}
                </small>
              )}
              <b title={value === null ? undefined : String(value)}>
                {value === null ? "–" : formatIn(panel, query)(value)}
              </b>
              {severity && <span className="unseen">{severity}</span>}
            </p>
            {trend.length > 0 && <Trendline values={trend} colour={severity ? "currentColor" : paletteColour(0)} />}
          </li>
        );
      })}
    </ul>
  );
}

/** Plain text, in which web addresses are links. */
export function Prose({ text }: { text: string }) {
  return (
    <p className="panel-prose">
      {text.split(/(https?:\/\/[^\s<>"]*[^\s<>".,;:!?)])/).map((piece, index) =>
        index % 2 === 0 ? (
          piece
        ) : (
          // biome-ignore lint/suspicious/noArrayIndexKey: the pieces of one text never move
          <a key={index} href={piece} target="_blank" rel="noreferrer">
            {piece}
          </a>
        ),
      )}
    </p>
  );
}
