import { useQuery } from "@tanstack/react-query";
import { EyeOff } from "lucide-react";
import { createElement } from "react";
import type { RowOf } from "../api/client";
import { readEvents } from "../api/queries";
import { Sparkline } from "../charts/Sparkline";
import { useExplorer } from "../explore/explorer";
import { NoEvents } from "../explore/NoEvents";
import { allOf, negation } from "../search/edit";
import { IconButton } from "../ui/Button";
import { Checkbox } from "../ui/Form";
import { Loaded } from "../ui/States";
import { Table } from "../ui/Table";
import { counted, countText, percentText, shortText } from "../ui/text";
import { levelColour } from "./levels";
import { ansiSpans } from "./spans";

type Pattern = RowOf<"/projects/{project}/logs/patterns">;

const listedPatterns = 500;
const placeholder = "<*>";
const change = new Intl.NumberFormat("en", { style: "percent", signDisplay: "exceptZero" });

export function Patterns() {
  const { selection, state, update, q, search } = useExplorer();
  const patterns = useQuery(readEvents("/projects/{project}/logs/patterns", { ...selection, limit: listedPatterns }));

  return (
    <Loaded query={patterns} lines={12}>
      {({ rows, total, other, compared }) => {
        if (total === 0) return <NoEvents />;
        const fresh = rows.filter((row) => row.new);
        return (
          <div className="scroll patterns">
            <div className="row wrap controls">
              <span>
                {counted(rows.length, "pattern")}
                {other > 0 && (
                  <span className="muted">
                    , and {counted(other, "line")} ({percentText(other / total)}) in rarer ones or none
                  </span>
                )}
              </span>
              {compared ? (
                <Checkbox
                  checked={Boolean(state.new)}
                  onChange={({ target }) => update({ new: target.checked ? "1" : undefined })}
                >
                  Only the {countText(fresh.length)} new since the period before
                </Checkbox>
              ) : (
                <span className="muted">Nothing is kept of the period before, so none can be called new.</span>
              )}
            </div>
            <Table
              label="Patterns"
              rows={state.new && compared ? fresh : rows}
              rowKey={(row) => row.search}
              empty="Every pattern here was in the period before too."
              columns={[
                {
                  title: "Pattern",
                  kind: "wide",
                  cell: (row) => (
                    <button
                      type="button"
                      className="pattern"
                      style={{ borderLeftColor: levelColour(row.level) }}
                      title={row.example.slice(0, 500)}
                      onClick={() => search(allOf(q, row.search), { view: undefined })}
                    >
                      <Template text={row.pattern} />
                    </button>
                  ),
                },
                compared && { title: "Change", kind: "number", cell: (row) => <Change {...row} /> },
                { title: "Lines", kind: "number", cell: (row) => countText(row.count) },
                {
                  title: "Share",
                  kind: "number",
                  cell: (row) => <span className="muted">{percentText(row.count / total)}</span>,
                },
                {
                  title: "Trend",
                  cell: (row) => (
                    <Sparkline
                      label="Trend"
                      values={row.trend}
                      colour={row.new ? "var(--series-1)" : levelColour("info")}
                    />
                  ),
                },
                {
                  title: "Exclude",
                  kind: "buttons",
                  cell: (row) => (
                    <IconButton
                      icon={EyeOff}
                      label="Exclude this pattern"
                      className="small"
                      onClick={() => search(allOf(q, negation(row.search)))}
                    />
                  ),
                },
              ]}
            />
          </div>
        );
      }}
    </Loaded>
  );
}

export function Template({ text }: { text: string }) {
  const plain = ansiSpans(text.slice(0, 2000)).map((span) => span.text);
  const pieces = plain.join("").split(/(<\*>)/);
  const nodes = pieces.map((piece) => (piece === placeholder ? createElement("var", null, "*") : piece));
  return text ? createElement("span", null, ...nodes) : <span className="muted">No message</span>;
}

function Change({ count, previous_count: previous, new: isNew }: Pattern) {
  if (isNew) return <span className="badge caution">New</span>;
  const ratio = count / previous;
  const text = ratio >= 2 ? `${shortText(Number(ratio.toFixed(1)))}×` : change.format(ratio - 1);
  return (
    <span className={ratio >= 2 ? "badge" : "muted"} title={`${countText(previous)} in the period before`}>
      {text}
    </span>
  );
}
