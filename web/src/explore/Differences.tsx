import { useQuery } from "@tanstack/react-query";
import { GitCompareArrows, X, ZoomIn } from "lucide-react";
import type { ReactNode } from "react";
import type { RowOf } from "../api/client";
import { readEvents } from "../api/queries";
import { Swatch } from "../charts/TimeChart";
import { allOf } from "../search/edit";
import { spanText, zonePreference } from "../time/format";
import { rangeText } from "../time/range";
import { Button, IconButton } from "../ui/Button";
import { Checkbox } from "../ui/Form";
import { Empty, Loaded } from "../ui/States";
import { counted, percentText } from "../ui/text";
import { pathOf, type Signal, useExplorer } from "./explorer";
import { focusRange } from "./focus";

const colours = { focus: "var(--series-1)", rest: "var(--series-9)" };

/** The field values that set a selection apart from the rest of the search. The children offer further selections. */
export function Differences({ children }: { children?: ReactNode }) {
  const { signal, state, update, selection } = useExplorer();
  const zone = zonePreference.use();
  const range = focusRange(state);
  const times = range && rangeText(range);
  const params = { ...selection, focus: state.focus, focus_from: times?.from, focus_to: times?.to };
  const hasFocus = Boolean(range || state.focus);
  const differences = useQuery({ ...readEvents(pathOf(signal, "/differences"), params), enabled: hasFocus });
  const noRange = { focus_from: undefined, focus_to: undefined };

  const { failuresName = "errors" } = signal;
  if (!hasFocus) {
    return (
      <Empty icon={GitCompareArrows} title="What is different?">
        <p>Drag over a spike in the histogram to see which field values set it apart from the rest.</p>
        <div className="row wrap">
          <Button onClick={() => update({ focus: signal.failures })}>Compare {failuresName} with the rest</Button>
          {children}
        </div>
      </Empty>
    );
  }
  return (
    <div className="scroll view stack">
      <div className="row wrap controls">
        {range ? (
          <span className="chip">
            {spanText(range, zone)}
            <IconButton
              icon={ZoomIn}
              label="Zoom to the selection"
              className="small"
              onClick={() => update({ ...times, ...noRange, view: undefined })}
            />
            <IconButton icon={X} label="Clear the selection" className="small" onClick={() => update(noRange)} />
          </span>
        ) : (
          <span className="muted">Drag in the histogram to narrow the time.</span>
        )}
        <Checkbox
          checked={Boolean(state.focus)}
          onChange={({ target }) => update({ focus: target.checked ? signal.failures : undefined })}
        >
          Only {state.focus && state.focus !== signal.failures ? <code>{state.focus}</code> : failuresName}
        </Checkbox>
        {children}
        {differences.data && !differences.isPlaceholderData && (
          <span className="row wrap push">
            <Swatch colour={colours.focus} /> {counted(differences.data.focus_count, `selected ${signal.noun}`)}
            <Swatch colour={colours.rest} /> {counted(differences.data.rest_count, "other")}
            {differences.data.sampled && <span className="badge caution">shares are from a sample</span>}
          </span>
        )}
      </div>
      <Loaded query={differences} lines={8}>
        {({ rows, focus_count, rest_count }) =>
          rows.length === 0 ? (
            <Empty
              icon={GitCompareArrows}
              title={focus_count && rest_count ? "Nothing stands out" : "Nothing to compare"}
            >
              <p>{explainEmpty(focus_count, rest_count)}</p>
            </Empty>
          ) : (
            <div className="differences">
              {rows.map((difference) => (
                <FieldDifference key={difference.field} {...difference} />
              ))}
            </div>
          )
        }
      </Loaded>
    </div>
  );
}

function explainEmpty(selected: number, others: number): string {
  if (selected === 0) return "The selection is empty.";
  if (others === 0) return "The selection holds everything. Select less, or widen the search or the time range.";
  return "The selection has the same mix of field values as the rest.";
}

function FieldDifference({ field, values }: RowOf<`/projects/{project}/${Signal["name"]}/differences`>) {
  const { q, search } = useExplorer();
  return (
    <section className="card difference" aria-label={field}>
      <h3 className="mono ellipsis">{field}</h3>
      {values.map((value) => (
        <button
          key={value.search}
          type="button"
          title={`Show ${value.search}`}
          onClick={() => search(allOf(q, value.search), { view: undefined })}
        >
          <span className="mono ellipsis">{value.label}</span>
          {(["focus", "rest"] as const).map((side) => (
            <span key={side} className="share">
              <span>
                <span style={{ width: `${100 * value[side]}%`, background: colours[side] }} />
              </span>
              <span className="unseen">{side === "focus" ? "selected" : "others"}</span>
              {percentText(value[side])}
            </span>
          ))}
        </button>
      ))}
    </section>
  );
}
