import { ArrowDown, ArrowUp, X } from "lucide-react";
import type { ChangeEvent } from "react";
import type { Suggester } from "../search/completion";
import { SearchBar } from "../search/SearchBar";
import { IconButton } from "../ui/Button";
import { Captioned, Field, Select } from "../ui/Form";
import { counted, sentence } from "../ui/text";
import { formatOf, formats, kinds, type Step } from "./steps";

interface Props {
  step: Step;
  number: number;
  isLast: boolean;
  readOnly: boolean;
  /** How many of the preview's lines it applies to. */
  reached?: number;
  mistake?: string;
  suggester: Suggester;
  onChange: (step: Step) => void;
  onMove: (by: -1 | 1) => void;
  onRemove: () => void;
}

export function StepEditor({ step, number, readOnly, reached, mistake, onChange, onMove, ...props }: Props) {
  const { title, icon: Icon } = kinds[step.do];
  const setCondition = (search: string) => onChange({ ...step, if: search.trim() });
  return (
    <li>
      <fieldset className="step stack" aria-label={`Step ${number}: ${title}`} disabled={readOnly}>
        <div className="row">
          <span className="step-number">{number}</span>
          <Icon className="muted" />
          <h3>{title}</h3>
          {reached !== undefined && <span className="badge">{counted(reached, "line")}</span>}
          {!readOnly && (
            <div className="row push step-tools">
              <IconButton icon={ArrowUp} label="Move up" disabled={number === 1} onClick={() => onMove(-1)} />
              <IconButton icon={ArrowDown} label="Move down" disabled={props.isLast} onClick={() => onMove(1)} />
              <IconButton icon={X} label="Remove the step" onClick={props.onRemove} />
            </div>
          )}
        </div>
        <Options step={step} onChange={onChange} />
        {readOnly ? (
          step.if && <Field label="Only lines that match" className="mono" value={step.if} readOnly />
        ) : (
          <Captioned label={step.do === "drop" ? "Lines that match" : "Only lines that match"}>
            <SearchBar
              label="Only lines that match"
              placeholder={step.do === "drop" ? "As in: level:debug OR url.path:/healthz" : "All lines"}
              value={step.if ?? ""}
              suggester={props.suggester}
              onType={setCondition}
              onSubmit={setCondition}
            />
          </Captioned>
        )}
        {mistake && (
          <p className="step-mistake" role="alert">
            {sentence(mistake)}
          </p>
        )}
      </fieldset>
    </li>
  );
}

const code = { className: "mono", autoCapitalize: "off", autoComplete: "off", spellCheck: false };

function Options({ step, onChange }: Pick<Props, "step" | "onChange">) {
  const bind = (option: "format" | "field" | "to" | "pattern" | "zone") => ({
    value: step[option] ?? "",
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLSelectElement>) =>
      onChange({ ...step, [option]: target.value }),
  });
  const fields = {
    ...code,
    label: "Fields",
    value: step.fields?.join(",") ?? "",
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => onChange({ ...step, fields: target.value.split(",") }),
  };
  switch (step.do) {
    case "parse":
      return (
        <>
          <div className="step-pair">
            <Select label="Format" options={formats} {...bind("format")} value={formatOf(step)} />
            <Field label="From the field" placeholder="message" {...code} {...bind("field")} />
            {!["cri", "docker"].includes(formatOf(step)) && (
              <Field label="Time zone" hint="For times that name none." placeholder="UTC" {...code} {...bind("zone")} />
            )}
          </div>
          {formatOf(step) === "regex" && (
            <Field
              label="Pattern"
              hint="Each named group, such as (?<user>\w+), becomes a field. Two underscores in its name give a dot."
              {...code}
              {...bind("pattern")}
            />
          )}
        </>
      );
    case "rename":
      return (
        <div className="step-pair">
          <Field label="Field" hint="A * stands for any text." {...code} {...bind("field")} />
          <Field label="New name" hint="It may be service, level or time." {...code} {...bind("to")} />
        </div>
      );
    case "remove":
      return <Field hint="Separated by commas. A * stands for any text." {...fields} />;
    case "mask":
      return (
        <div className="step-pair">
          <Field hint="Comma-separated. None is all, for a pattern." {...fields} />
          <Field label="Pattern" hint="Without one, the whole value is masked." {...code} {...bind("pattern")} />
        </div>
      );
    case "sample":
      return (
        <div className="step-pair">
          <Field
            label="Percent to keep"
            hint="A trace's lines stay or go together."
            type="number"
            min={0}
            max={100}
            step="any"
            value={step.percent ?? ""}
            onChange={({ target }) => onChange({ ...step, percent: target.value ? target.valueAsNumber : undefined })}
          />
        </div>
      );
    case "drop":
      return null;
  }
}
