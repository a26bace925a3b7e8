import { useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { useProject } from "../../api/session";
import { unitOfAggregate, units } from "../../charts/units";
import { signals, signalTitles } from "../../dashboards/signals";
import { CodeInput } from "../../editor/CodeInput";
import { suggesterOf } from "../../explore/suggestions";
import { PromqlInput } from "../../metrics/PromqlInput";
import { faultIn, formatQuery } from "../../metrics/promql";
import { aggregatesLanguage, fieldsLanguage } from "../../search/fieldLists";
import { SearchBar } from "../../search/SearchBar";
import { type Range, rangeText } from "../../time/range";
import { Captioned, Field, Select } from "../../ui/Form";
import { keyOf, pluralOf } from "../../ui/text";
import type { RuleForm } from "./form";
import { type Kind, kinds } from "./kinds";
import { takes, type Values } from "./values";

export function Kinds({ form: { values, change } }: { form: RuleForm }) {
  const name = useId();
  // What these mean differs from kind to kind.
  const choose = (kind: Kind) => change({ kind, above: "", below: "", window: "", max_groups: "" });
  return (
    <div className="field">
      <div className="kinds" role="radiogroup" aria-label="Kind">
        {(Object.keys(kinds) as Kind[]).map((kind) => {
          const { title, icon: Icon } = kinds[kind];
          return (
            <label key={kind}>
              <input type="radio" name={name} checked={kind === values.kind} onChange={() => choose(kind)} />
              <Icon />
              {title}
            </label>
          );
        })}
      </div>
      <small>{kinds[values.kind].lead}.</small>
    </div>
  );
}

const issueEvents = { any: "It is new or has regressed", new: "It is new", regressed: "It has regressed" };
const periods = { "": "A window of time", day: "The day so far, in UTC", month: "The month so far, in UTC" };
const defaultWindows: Partial<Record<Kind, string>> = { spend: "1h", slo: "1h", issue: "24h" };

const searchExamples: Partial<Record<Kind, string>> = {
  issue: "All issues, or those with such an event, as in: service:checkout",
  spend: "All calls, or as in: model:gpt-5*",
  slo: "All events, or as in: service:checkout category:request",
};

function signalOf({ kind, signal }: Values) {
  if (kind === "issue") return "errors";
  if (kind === "spend") return "llm";
  return keyOf(signals, signal) ?? (kind === "slo" ? "spans" : "logs");
}

/** What a rule watches, and when it fires. */
export function Condition({ form, range }: { form: RuleForm; range: Range }) {
  const { values, change, bind, mistakeIn } = form;
  const { kind } = values;
  const project = useProject().id;
  const signal = signals[signalOf(values)];
  const select = (q: string) => ({ project, q, ...rangeText(range) });
  const suggester = suggesterOf({ signal, select });
  // The refusal says what is wrong with a query, and this where.
  const parsing = useQuery({ ...formatQuery(project, values.promql), enabled: Boolean(mistakeIn("promql")) });

  const search = (field: "q" | "bad", label: string, placeholder: string) => {
    const set = (text: string) => change({ [field]: text });
    return (
      <Captioned label={label} mistake={mistakeIn(field)}>
        <SearchBar {...{ label, placeholder, suggester }} value={values[field].trim()} onType={set} onSubmit={set} />
      </Captioned>
    );
  };
  const code = (field: "agg" | "by" | "promql", label: string) => ({
    label,
    value: values[field],
    onChange: (text: string) => change({ [field]: text }),
  });

  return (
    <>
      {takes(values, "signal") && (
        <Select label="Signal" options={signalTitles} {...bind("signal")} value={signal.name} />
      )}
      {takes(values, "q") &&
        search("q", "Matching", searchExamples[kind] ?? `All ${pluralOf(signal.name)}, or as in: ${signal.failures}`)}
      {kind === "promql" && (
        <Captioned
          label="Query"
          mistake={mistakeIn("promql")}
          hint="Each series fires by itself. Without a threshold, every series that the query returns does."
        >
          <PromqlInput
            {...code("promql", "Query")}
            range={range}
            lines={2}
            fault={faultIn(values.promql, parsing.error)}
          />
        </Captioned>
      )}
      {kind === "slo" && search("bad", "Bad events", "Its failures, or as in: status:error OR duration_ms:>500")}
      <div className="field-row roomy">
        {kind === "threshold" && (
          <Captioned label="Statistic" mistake={mistakeIn("agg")}>
            <CodeInput
              {...code("agg", "Statistic")}
              placeholder="count"
              language={aggregatesLanguage(suggester, signal.failures)}
            />
          </Captioned>
        )}
        {kind === "slo" && (
          <Field label="Objective, in percent" placeholder="99.9" required inputMode="decimal" {...bind("objective")} />
        )}
        {kind === "spend" && <Select label="Over" options={periods} {...bind("period")} />}
        {kind === "issue" && <Select label="Fires for an issue when" options={issueEvents} {...bind("on")} />}
        {takes(values, "by") && (
          <Captioned label="For each" mistake={mistakeIn("by")}>
            <CodeInput
              {...code("by", "For each")}
              placeholder="All as one, or as in: service"
              language={fieldsLanguage(suggester)}
            />
          </Captioned>
        )}
      </div>
      <Bounds form={form} />
    </>
  );
}

function Bounds({ form: { values, bind } }: { form: RuleForm }) {
  const { kind } = values;
  const unit = kind === "threshold" ? unitOfAggregate(values.agg.trim()) : undefined;
  const example = unit && (unit === "ratio" ? "As in: 5%" : units[unit].title);
  const aboveLabel = { spend: "Above, in dollars", slo: "Burn rate above" }[kind as string] ?? "Above";
  const windowLabel = { absence: "None for", issue: "It is news for" }[kind as string] ?? "In the last";
  return (
    <div className="field">
      <div className="field-row">
        {takes(values, "above") && (
          <Field label={aboveLabel} placeholder={kind === "slo" ? "14.4" : example} {...bind("above")} />
        )}
        {takes(values, "below") && <Field label="Or below" {...bind("below")} />}
        {takes(values, "window") && (
          <Field label={windowLabel} placeholder={defaultWindows[kind] ?? "5m"} {...bind("window")} />
        )}
        {takes(values, "for") && <Field label="Lasting" placeholder="At once" {...bind("for")} />}
      </div>
      {kind === "slo" && (
        <small>
          At a burn rate of 1 the budget lasts exactly its period. At 14.4, an hour takes 2% of a 30-day budget; at 6,
          six hours take 5%.
        </small>
      )}
    </div>
  );
}
