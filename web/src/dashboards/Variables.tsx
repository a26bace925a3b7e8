import { useQuery } from "@tanstack/react-query";
import { ChevronDown } from "lucide-react";
import { useState } from "react";
import { eventCaching, queryClient } from "../api/queries";
import { suggesterOf } from "../explore/suggestions";
import { labelValuesQuery } from "../metrics/promql";
import { rangeText } from "../time/range";
import { Button } from "../ui/Button";
import { useSettled } from "../ui/hooks";
import { type Choice, Picker } from "../ui/Picker";
import { Popover } from "../ui/Popover";
import { sentence, shortText } from "../ui/text";
import { bindPromql, bindSearch } from "./binding";
import type { Variable } from "./model";
import { inEnvironment, type Scope } from "./scope";

const shownLabelValues = 200;

interface Props {
  variable: Variable;
  scope: Scope;
  onChange: (values: string[]) => void;
}

/** Where a dashboard's reader gives a variable its values. */
export function VariableControl(props: Props) {
  const { variable, scope } = props;
  const title = variable.title || variable.name;
  const chosen = scope.values.get(variable.name) ?? [];
  const [isOpen, setOpen] = useState(false);

  if (!variable.signal && !variable.label && !variable.values?.length && !variable.multiple) {
    const [typed = ""] = chosen;
    const apply = (text: string) => text.trim() !== typed && props.onChange(text.trim() ? [text.trim()] : []);
    return (
      <label className="row variable">
        <span className="muted">{title}</span>
        <input
          key={typed}
          defaultValue={typed}
          placeholder="Any"
          autoComplete="off"
          onBlur={({ target }) => apply(target.value)}
          onKeyDown={({ key, currentTarget }) => key === "Enter" && apply(currentTarget.value)}
        />
      </label>
    );
  }
  const summary = chosen.join(", ") || "All";
  const trigger = (
    <Button className="variable" aria-label={`${title}: ${summary}`}>
      <span className="muted">{title}</span>
      <span className="ellipsis">{summary}</span>
      <ChevronDown />
    </Button>
  );
  return (
    <Popover label={title} trigger={trigger} open={isOpen} onOpenChange={setOpen}>
      <Choices {...props} title={title} chosen={chosen} onChosen={() => setOpen(variable.multiple ?? false)} />
    </Popover>
  );
}

function Choices(props: Props & { title: string; chosen: string[]; onChosen: () => void }) {
  const { variable, scope, chosen, onChange } = props;
  const [typed, setTyped] = useState("");
  const [first] = useState(chosen); // so that the list keeps still under the pointer
  const contains = useSettled(typed);
  const others = [...scope.values].filter(([name]) => name !== variable.name);
  const { data, error, isFetching } = useQuery({
    queryKey: ["events", "choices", scope.project, variable, scope.range, others, contains],
    queryFn: () => choicesOf(variable, scope, contains),
    retry: false, // the reads within have retried
    ...eventCaching,
  });
  const counts = new Map(data?.rows.map(({ text, count }) => [text, count]));
  const toggled = (text: string) =>
    chosen.includes(text) ? chosen.filter((other) => other !== text) : [...chosen, text];
  // A value that has not been seen in this range may still be wanted.
  const texts = new Set([...(variable.values ?? []), ...first, ...counts.keys(), ...chosen]);
  if (!variable.values?.length) texts.add(typed);
  texts.delete("");
  const choices = [...texts].map((text): Choice => {
    const count = counts.get(text);
    return {
      label: text,
      detail: count === undefined ? undefined : shortText(count),
      chosen: chosen.includes(text),
      choose: () => onChange(variable.multiple ? toggled(text) : [text]),
    };
  });
  const all = { label: "All", id: "", chosen: chosen.length === 0, choose: () => onChange([]) };
  return (
    <Picker
      label={`Find a value of ${props.title}`}
      choices={[all, ...choices]}
      onType={setTyped}
      onChosen={props.onChosen}
      loading={isFetching}
      footer={error ? sentence(error.message) : data?.truncated && "There are more values. Type to find any of them."}
    />
  );
}

async function choicesOf(
  { signal, field = "", q = "", label, match = "" }: Variable,
  scope: Scope,
  contains: string,
): Promise<{ rows: { text: string; count?: number }[]; truncated?: boolean }> {
  const { project, range, values } = scope;
  if (signal) {
    const select = (search: string) => ({ project, q: inEnvironment(scope, search), ...rangeText(range) });
    return suggesterOf({ signal: { name: signal }, select }).values(field, contains, bindSearch(q, values));
  }
  if (!label) return { rows: [] };
  const all = await queryClient.fetchQuery(labelValuesQuery(project, label, range, bindPromql(match, values)));
  const found = all.filter((text) => text.toLowerCase().includes(contains.toLowerCase()));
  return {
    rows: found.slice(0, shownLabelValues).map((text) => ({ text })),
    truncated: found.length > shownLabelValues,
  };
}
