import { Plus } from "lucide-react";
import { useMemo, useState } from "react";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Checkbox, Field, Select, TextArea } from "../ui/Form";
import { useSettled } from "../ui/hooks";
import { Segments } from "../ui/Segments";
import { keyOf } from "../ui/text";
import { grown, usualSizes } from "./layout";
import type { Panel, PanelQuery, PanelType } from "./model";
import { PanelCard } from "./PanelCard";
import { optionalNumber, QueryEditor, UnitSelect } from "./QueryEditor";
import type { Scope } from "./scope";
import { tidy } from "./tidy";
import "./editor.css";

const types = { timeseries: "Time series", number: "Number", table: "Table", events: "Events", text: "Text" };
const shapes = { lines: "Lines", bars: "Stacked bars", areas: "Stacked areas" };

const firstQuery: PanelQuery = { signal: "logs" };
const mostQueries = 8;
// Long enough that a query is not run for each letter of a word.
const previewAfterMs = 400;

export const newPanel = (): Panel => ({ type: "timeseries", ...usualSizes.timeseries, queries: [firstQuery] });

interface Props {
  title: string;
  initial: Panel;
  scope: Scope;
  onApply: (panel: Panel) => void;
  onClose: () => void;
}

export function PanelEditor({ title, initial, scope, onApply, onClose }: Props) {
  const [panel, setPanel] = useState(initial);
  const [isLeaving, setLeaving] = useState(false);
  const { type = "timeseries", queries = [] } = panel;
  const change = (changed: Panel) => setPanel((panel) => ({ ...panel, ...changed }));
  const tidied = useMemo(() => tidy(panel), [panel]);
  const asked = useSettled(tidied, previewAfterMs);
  const isComplete = type === "text" || Boolean(tidied.queries);

  const chooseType = (chosen: PanelType) => {
    const usual = usualSizes[type];
    const size = panel.width === usual.width && panel.height === usual.height ? usualSizes[chosen] : {};
    const lacksQuery = queries.length === 0 || (chosen === "events" && !queries[0]?.signal);
    const changed = { ...panel, ...size, type: chosen, queries: lacksQuery ? [firstQuery, ...queries] : queries };
    setPanel(grown(changed, 0, 0));
  };
  // A stray Escape or click should not cost a half-written query.
  const close = () => (panel === initial || isLeaving ? onClose() : setLeaving(true));

  return (
    <Dialog title={title} onClose={close}>
      <form
        className="panel-editor"
        onChange={() => setLeaving(false)}
        onSubmit={(event) => {
          event.preventDefault();
          if (isComplete) onApply(tidied);
        }}
      >
        <div className="panel-editor-main">
          <Segments label="Type" value={type} options={types} onChange={chooseType} />
          <div className="panel-preview">
            {isComplete ? (
              <PanelCard panel={{ ...tidied, type: asked.type, queries: asked.queries }} scope={scope} />
            ) : (
              <p className="card panel-empty">Write a query to see its result here.</p>
            )}
          </div>
          {type !== "text" && <Queries {...{ type, queries, scope }} onChange={(queries) => change({ queries })} />}
        </div>
        <Options panel={panel} onChange={change} />
        <div className="actions">
          {isLeaving && <p role="alert">Apply your changes, or cancel to drop them.</p>}
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" look="primary" disabled={!isComplete}>
            Apply
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

function Queries(props: {
  type: PanelType;
  queries: PanelQuery[];
  scope: Scope;
  onChange: (queries: PanelQuery[]) => void;
}) {
  const { type, queries, scope, onChange } = props;
  const takesOne = type === "events" || (type === "table" && queries[0]?.sql !== undefined);
  const shown = type === "events" ? queries.slice(0, 1) : queries;
  return (
    <>
      {shown.map((query, index) => (
        <QueryEditor
          // biome-ignore lint/suspicious/noArrayIndexKey: all start afresh when one is added or removed
          key={`${index} of ${queries.length}`}
          label={`Query ${index + 1}`}
          {...{ query, type, scope }}
          onChange={(changed) => onChange(queries.with(index, changed))}
          onRemove={shown.length > 1 ? () => onChange(queries.toSpliced(index, 1)) : undefined}
        />
      ))}
      {!takesOne && queries.length < mostQueries && (
        <Button
          icon={Plus}
          look="quiet"
          onClick={() => onChange([...queries, { ...queries.at(-1), legend: undefined }])}
        >
          Add a query
        </Button>
      )}
    </>
  );
}

function Options({ panel, onChange }: { panel: Panel; onChange: (changed: Panel) => void }) {
  const { type } = panel;
  const number = (label: string, name: "width" | "height" | "warning" | "critical", bounds: object) => (
    <Field
      label={label}
      type="number"
      {...bounds}
      value={panel[name] ?? ""}
      onChange={({ target }) => onChange({ [name]: optionalNumber(target.value) })}
    />
  );
  return (
    <div className="stack panel-options">
      <Field
        label="Title"
        maxLength={200}
        value={panel.title ?? ""}
        onChange={({ target }) => onChange({ title: target.value })}
      />
      <TextArea
        label={type === "text" ? "Text" : "Description"}
        rows={type === "text" ? 8 : 2}
        maxLength={10_000}
        value={panel.description ?? ""}
        onChange={({ target }) => onChange({ description: target.value })}
      />
      {type === "timeseries" && (
        <Select
          label="Shape"
          options={{ "": "Automatic", ...shapes }}
          value={panel.shape ?? ""}
          onChange={({ target }) => onChange({ shape: keyOf(shapes, target.value) })}
        />
      )}
      {type === "number" && (
        <Checkbox checked={panel.trend ?? false} onChange={({ target }) => onChange({ trend: target.checked })}>
          Show its trend
        </Checkbox>
      )}
      {type !== "text" && type !== "events" && (
        <>
          <UnitSelect value={panel.unit} otherwise="Automatic" onChange={(unit) => onChange({ unit })} />
          <div className="field-pair">
            {number("Warning at", "warning", { step: "any" })}
            {number("Critical at", "critical", { step: "any" })}
          </div>
        </>
      )}
      <div className="field-pair">
        {number("Width, of 12", "width", { min: 2, max: 12, required: true })}
        {number("Height", "height", { min: type === "text" ? 1 : 2, max: 24, required: true })}
      </div>
    </div>
  );
}
