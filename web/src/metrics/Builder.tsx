import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { bestOf } from "../editor/language";
import { Button } from "../ui/Button";
import { Chip } from "../ui/Chip";
import { Picker } from "../ui/Picker";
import { Popover } from "../ui/Popover";
import { Segments } from "../ui/Segments";
import { sentence } from "../ui/text";
import type { Page } from "./page";
import { labelsQuery, labelValuesQuery } from "./promql";
import { queryOf, questionsOf, type Recipe } from "./recipes";
import { writeSelector } from "./tokens";

interface Props {
  page: Page;
  /** Which of the page's queries it rewrites. */
  index: number;
  recipe: Required<Recipe>;
}

/** Changes a query by choices: the question, the labels to filter by, and those to group by. */
export function Builder({ page, index, recipe }: Props) {
  const { metric, question, where, by } = recipe;
  const questions = Object.keys(questionsOf(recipe, page.step));
  const change = (changed: Partial<Recipe>) => page.setQuery(index, queryOf({ ...recipe, ...changed }, page.step));
  const match = writeSelector(metric.name, where);
  // Each series is a group of its own, so grouping them takes the metric's usual question.
  const group = (label: string) =>
    change({ by: [...by, label], ...(question === "Each series" && { question: undefined }) });

  return (
    <section className="builder" aria-label={metric.name}>
      <div className="row wrap">
        <h2 className="mono">{metric.name}</h2>
        <span className="badge">{metric.type}</span>
        <span className="muted">{metric.help}</span>
      </div>
      <div className="row wrap controls">
        <Segments
          label="Question"
          value={question}
          options={Object.fromEntries(questions.map((title) => [title, title]))}
          onChange={(question) => change({ question })}
        />
        {Object.entries(where).map(([label, value]) => (
          <Chip
            key={label}
            removal={`Stop filtering by ${label}`}
            onRemove={() =>
              change({ where: Object.fromEntries(Object.entries(where).filter(([other]) => other !== label)) })
            }
          >
            {label} = {value}
          </Chip>
        ))}
        <Adder title="Filter">
          {(close) => (
            <Filter
              {...{ page, match }}
              taken={Object.keys(where)}
              onChoose={(label, value) => {
                close();
                change({ where: { ...where, [label]: value } });
              }}
            />
          )}
        </Adder>
        {by.map((label) => (
          <Chip
            key={label}
            removal={`Stop grouping by ${label}`}
            onRemove={() => change({ by: by.filter((other) => other !== label) })}
          >
            by {label}
          </Chip>
        ))}
        <Adder title="Group by">
          {(close) => (
            <LabelNames
              {...{ page, match }}
              taken={by}
              onChoose={(label) => {
                close();
                group(label);
              }}
            />
          )}
        </Adder>
      </div>
    </section>
  );
}

function Adder({ title, children }: { title: string; children: (close: () => void) => ReactNode }) {
  const [open, setOpen] = useState(false);
  const trigger = (
    <Button icon={Plus} look="quiet">
      {title}
    </Button>
  );
  return (
    <Popover label={title} trigger={trigger} open={open} onOpenChange={setOpen}>
      {children(() => setOpen(false))}
    </Popover>
  );
}

interface Among {
  page: Page;
  match: string;
  /** Labels that are not offered again. */
  taken: string[];
}

function Filter({ onChoose, ...among }: Among & { onChoose: (label: string, value: string) => void }) {
  const { page, match } = among;
  const [label, setLabel] = useState("");
  const values = useQuery({ ...labelValuesQuery(page.project, label, page.range, match), enabled: label !== "" });
  if (!label) return <LabelNames {...among} onChoose={setLabel} />;
  return <Names label={`Find a value of ${label}`} names={values} onChoose={(value) => onChoose(label, value)} />;
}

function LabelNames({ page, match, taken, onChoose }: Among & { onChoose: (label: string) => void }) {
  const labels = useQuery(labelsQuery(page.project, page.range, match));
  return <Names label="Find a label" names={labels} except={["__name__", "le", ...taken]} onChoose={onChoose} />;
}

function Names(props: {
  label: string;
  names: UseQueryResult<string[]>;
  except?: string[];
  onChoose: (name: string) => void;
}) {
  const { label, names, except = [], onChoose } = props;
  const [typed, setTyped] = useState("");
  const offered = (names.data ?? []).filter((name) => !except.includes(name));
  const { rows, truncated } = bestOf(
    offered.map((text) => ({ text })),
    typed,
  );
  return (
    <Picker
      label={label}
      autoFocus
      choices={rows.map(({ text }) => ({ label: text, choose: () => onChoose(text) }))}
      onType={setTyped}
      loading={names.isFetching}
      footer={names.error ? sentence(names.error.message) : truncated && "There are more. Type to find any of them."}
    />
  );
}
