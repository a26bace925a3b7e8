import { X } from "lucide-react";
import { useState } from "react";
import { type Unit, units } from "../charts/units";
import { CodeInput } from "../editor/CodeInput";
import type { Language } from "../editor/language";
import { suggesterOf } from "../explore/suggestions";
import { PromqlInput } from "../metrics/PromqlInput";
import { searchLanguage } from "../search/completion";
import { aggregatesLanguage, fieldsLanguage } from "../search/fieldLists";
import { SyntaxHelp } from "../search/SyntaxHelp";
import { joinFields, splitFields } from "../search/tokens";
import { SqlInput } from "../sql/SqlInput";
import { rangeText } from "../time/range";
import { IconButton } from "../ui/Button";
import { Captioned, Field, Select } from "../ui/Form";
import { keyOf } from "../ui/text";
import { bindSearch } from "./binding";
import type { PanelQuery, PanelType, SignalName } from "./model";
import { inEnvironment, promqlVariables, type Scope } from "./scope";
import { signals, signalTitles } from "./signals";

interface Props {
  label: string;
  query: PanelQuery;
  type: PanelType;
  scope: Scope;
  onChange: (query: PanelQuery) => void;
  onRemove?: () => void;
}

export const optionalNumber = (text: string) => (text === "" ? undefined : Number(text));

export function UnitSelect(props: { value?: Unit; otherwise: string; onChange: (unit?: Unit) => void }) {
  const titles = Object.fromEntries(Object.entries(units).map(([unit, { title }]) => [unit, title]));
  return (
    <Select
      label="Unit"
      options={{ "": props.otherwise, ...titles }}
      value={props.value ?? ""}
      onChange={({ target }) => props.onChange(keyOf(units, target.value))}
    />
  );
}

export function QueryEditor(props: Props) {
  const { label, query, type, scope, onChange, onRemove } = props;
  const change = (changed: PanelQuery) => onChange({ ...query, ...changed });
  const source = query.signal ?? (query.sql === undefined ? "promql" : "sql");
  const chooseSource = (chosen: string) => {
    const signal = keyOf(signals, chosen);
    const { legend, unit, q, agg, by } = query;
    onChange(signal ? { signal, q, agg, by, legend, unit } : { [chosen]: "", legend, unit });
  };
  return (
    <fieldset className="card query-editor" aria-label={label}>
      <Select
        label="Source"
        options={type === "events" ? signalTitles : { ...signalTitles, promql: "PromQL", sql: "SQL" }}
        value={source}
        onChange={({ target }) => chooseSource(target.value)}
      />
      {query.signal && <EventFields {...props} signal={query.signal} onChange={change} />}
      {source === "promql" && (
        <Captioned label="PromQL" hint="In a rate, [$__rate_interval] follows the chart's step.">
          <PromqlInput
            label="PromQL"
            value={query.promql ?? ""}
            range={scope.range}
            variables={promqlVariables(scope)}
            onChange={(promql) => change({ promql })}
          />
        </Captioned>
      )}
      {source === "sql" && (
        <Captioned
          label="SQL"
          hint="The views hold only the chosen time. A variable is {name:String}, and the step {step:UInt32}."
        >
          <SqlInput project={scope.project} value={query.sql ?? ""} lines={4} onChange={(sql) => change({ sql })} />
        </Captioned>
      )}
      {type !== "events" && (
        <Field
          label={type === "table" ? "Heading" : "Legend"}
          placeholder={type === "table" ? undefined : "{{service}}"}
          maxLength={200}
          value={query.legend ?? ""}
          onChange={({ target }) => change({ legend: target.value })}
        />
      )}
      {(type === "table" || type === "number") && onRemove && (
        <UnitSelect value={query.unit} otherwise="As the panel" onChange={(unit) => change({ unit })} />
      )}
      {onRemove && <IconButton icon={X} label={`Remove ${label}`} className="small" onClick={onRemove} />}
    </fieldset>
  );
}

export function suggesterIn(scope: Scope, name: SignalName) {
  const select = (search: string) => ({
    project: scope.project,
    q: inEnvironment(scope, bindSearch(search, scope.values)),
    ...rangeText(scope.range),
  });
  return suggesterOf({ signal: { name }, select });
}

/** The same language, which after a dollar sign suggests the dashboard's variables. */
function withVariables<L extends Language>(language: L, { values }: Scope): L {
  const rows = [...values.keys()].map((name) => ({ text: `$${name}`, detail: "variable" }));
  const suggest: Language["suggest"] = async (gap) =>
    gap.typed.startsWith("$") ? { rows: rows.filter(({ text }) => text.startsWith(gap.typed)) } : language.suggest(gap);
  return { ...language, key: [language.key, rows], suggest };
}

function EventFields({ query, signal, type, scope, onChange }: Props & { signal: SignalName }) {
  const suggester = suggesterIn(scope, signal);
  const fields = withVariables(fieldsLanguage(suggester), scope);
  const { failures, defaultColumns } = signals[signal];
  return (
    <>
      <Captioned label="Search">
        <CodeInput
          label="Search"
          placeholder={`Everything, or such as ${failures}`}
          value={query.q ?? ""}
          language={withVariables(searchLanguage(suggester), scope)}
          onChange={(q) => onChange({ q })}
          after={<SyntaxHelp searched={signal} />}
        />
      </Captioned>
      {type === "events" ? (
        <>
          <FieldList
            key={`columns of ${signal}`}
            label="Columns"
            placeholder={defaultColumns.join(", ")}
            language={fieldsLanguage(suggester)}
            initial={query.columns}
            onChange={(columns) => onChange({ columns })}
          />
          <Field
            label="Sort"
            placeholder="-time"
            value={query.sort ?? ""}
            onChange={({ target }) => onChange({ sort: target.value.trim() })}
          />
        </>
      ) : (
        <>
          <Captioned label="Statistic">
            <CodeInput
              label="Statistic"
              placeholder="count"
              value={query.agg ?? ""}
              language={withVariables(aggregatesLanguage(suggester, failures), scope)}
              onChange={(agg) => onChange({ agg })}
            />
          </Captioned>
          <FieldList
            key="by"
            label="Group by"
            language={fields}
            initial={query.by}
            onChange={(by) => onChange({ by })}
          />
        </>
      )}
      <Field
        label="Limit"
        type="number"
        min={1}
        max={500}
        value={query.limit ?? ""}
        onChange={({ target }) => onChange({ limit: optionalNumber(target.value) })}
      />
    </>
  );
}

function FieldList(props: {
  label: string;
  placeholder?: string;
  language: Language;
  initial?: string[];
  onChange: (fields: string[]) => void;
}) {
  const { initial = [], onChange, ...input } = props;
  const [text, setText] = useState(joinFields(initial));
  const type = (typed: string) => {
    setText(typed);
    onChange(splitFields(typed.trim().replace(/("(?:\\.|[^"\\])*")|\s*,\s*/g, (_, quoted) => quoted ?? ",")));
  };
  return (
    <Captioned label={input.label}>
      <CodeInput {...input} value={text} onChange={type} />
    </Captioned>
  );
}
