import { useQuery } from "@tanstack/react-query";
import { useSearch } from "@tanstack/react-router";
import { useMemo } from "react";
import { api, type Reply } from "../api/client";
import { eventCaching } from "../api/queries";
import { useProject } from "../api/session";
import { ChartWithLegend } from "../charts/Legend";
import { paletteColour } from "../charts/series";
import { TimeControls } from "../explore/SubjectBar";
import { useSubject } from "../explore/subject";
import { elapsedText, timeText, zonePreference } from "../time/format";
import { type Range, rangeText, second } from "../time/range";
import { Panel } from "../ui/Panel";
import { Loaded, Note } from "../ui/States";
import { Table } from "../ui/Table";
import { counted, countText } from "../ui/text";
import { formatFor, groupText, type Rule } from "./rule";

type Replay = Reply<"post", "/projects/{project}/alerts/preview">;

const listedFirings = 10;

/** Stands in for a threshold that is yet to be chosen, so that the values can be seen first. */
export const noThreshold = Number.MAX_VALUE;

/** What a rule would have done within the range in the address. With the id that it is saved under, viewers may ask too. */
export function usePreview(rule?: Rule, id?: number) {
  const project = useProject().id;
  const { from = "now-4h", to } = useSearch({ strict: false });
  const subject = useSubject({ from, to });
  const range = rangeText(subject.range);
  const query = useQuery({
    queryKey: ["events", "alert preview", project, range, rule, id],
    queryFn: async ({ signal }) => ({
      rule: rule as Rule,
      replay: await (id
        ? api.get("/projects/{project}/alerts/{id}/preview", { project, id, ...range }, signal)
        : api.post("/projects/{project}/alerts/preview", { project, ...range }, rule, signal)),
    }),
    enabled: rule !== undefined,
    ...eventCaching,
  });
  return { subject, query };
}

interface Props {
  title: string;
  preview: ReturnType<typeof usePreview>;
  /** What the rule still lacks, which is said in the place of an answer. */
  lacks?: string;
}

export function Preview({ title, preview: { subject, query }, lacks }: Props) {
  const controls = (
    <div className="row push">
      <TimeControls {...subject} onChange={subject.update} />
    </div>
  );
  return (
    <Panel title={title} aside={controls}>
      {lacks ? (
        <Note>{lacks}</Note>
      ) : (
        <Loaded query={query} lines={8}>
          {(answer) => <Replayed {...answer} onZoom={subject.goTo} />}
        </Loaded>
      )}
    </Panel>
  );
}

function Replayed(props: { rule: Rule; replay: Replay; onZoom: (range: Range) => void }) {
  const { rule, replay, onZoom } = props;
  const zone = zonePreference.use();
  const timeline = useMemo(() => timelineOf(rule, replay), [rule, replay]);
  const firings = replay.groups
    .flatMap(({ group, summary, firings }) =>
      firings.map(({ from, to, value }) => ({
        name: summary || groupText(group),
        group,
        from: Date.parse(from),
        to: Date.parse(to ?? replay.to),
        isOpen: !to,
        value,
      })),
    )
    .sort((one, other) => other.from - one.from);
  const thresholds = [replay.above, replay.below].flatMap((value) =>
    value == null || value === noThreshold ? [] : { value, label: timeline.format(value) },
  );
  const hasValues = timeline.series.some(({ values }) => values.some((value) => value !== null));
  const isIssue = rule.kind === "issue";

  return (
    <div className="replay">
      <p role="status">
        {replay.above === noThreshold ? (
          "Give a threshold to see when it would have fired."
        ) : (
          <b>
            {replay.firings > 0
              ? `It would have fired ${replay.firings === 1 ? "once" : counted(replay.firings, "time")}.`
              : "It would not have fired."}
          </b>
        )}{" "}
        <span className="muted">
          {!isIssue && !hasValues && "There is no data for it in this range. "}
          {replay.truncated && `Only ${counted(replay.groups.length, "group")} are shown. `}
          {firings.length > listedFirings && `The latest ${countText(listedFirings)} are listed.`}
        </span>
      </p>
      {hasValues && (
        <ChartWithLegend
          label={replay.measure}
          timeline={timeline}
          shape="lines"
          height={220}
          thresholds={thresholds}
          bands={joined(firings)}
          onSelect={onZoom}
        />
      )}
      {firings.length > 0 && (
        <Table
          label="When it would have fired"
          rows={firings.slice(0, listedFirings)}
          rowKey={({ group, from }) => `${JSON.stringify(group)}/${from}`}
          columns={[
            firings.some(({ name }) => name) && {
              title: isIssue ? "Issue" : "Group",
              kind: "wide",
              cell: ({ name }) => name,
            },
            {
              title: "From",
              cell: ({ from }) => <span className="nowrap">{timeText(from, zone, timeline.step)}</span>,
            },
            !isIssue && {
              title: "Lasted",
              kind: "number",
              cell: ({ from, to, isOpen }) => (isOpen ? "Still firing" : elapsedText(to - from)),
            },
            !isIssue && {
              title: "Value",
              kind: "number",
              cell: ({ value }) => value != null && timeline.format(value),
            },
          ]}
        />
      )}
    </div>
  );
}

function timelineOf(rule: Rule, { times, step_seconds, measure, groups }: Replay) {
  const step = step_seconds * second;
  return {
    times: times.map((time) => Date.parse(time) - step), // a value is of the time before it
    step,
    format: formatFor(rule),
    series: groups.map(({ group, values }, index) => ({
      name: groupText(group) || measure,
      colour: paletteColour(index),
      values,
    })),
  };
}

/** The stretches in which any of some ranges lies. */
function joined(ranges: Range[]): Range[] {
  const stretches: Range[] = [];
  for (const { from, to } of ranges.toSorted((one, other) => one.from - other.from)) {
    const last = stretches.at(-1);
    if (last && from <= last.to) last.to = Math.max(last.to, to);
    else stretches.push({ from, to });
  }
  return stretches;
}
