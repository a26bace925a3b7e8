import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState } from "react";
import { read } from "../../api/queries";
import { useProject } from "../../api/session";
import { Button } from "../../ui/Button";
import { Checkbox, Field, Select, TextArea } from "../../ui/Form";
import { Loaded } from "../../ui/States";
import { sentence } from "../../ui/text";
import { channelKinds, useChannelDialog } from "../settings/ChannelDialog";
import type { RuleForm } from "./form";
import { type Typed, takes } from "./values";

const severities = { critical: "Critical", error: "Error", warning: "Warning", info: "Info" };

/** Whom a rule tells, and what. */
export function Notifying({ form }: { form: RuleForm }) {
  const { values, bind } = form;
  return (
    <>
      <div className="field-row named">
        <Field label="Name" required {...bind("name")} />
        <Select label="Severity" options={severities} {...bind("severity")} value={values.severity || "error"} />
      </div>
      <TextArea
        label="Description"
        rows={2}
        maxLength={2000}
        placeholder="For whoever is woken: what it means, and what to do"
        {...bind("description")}
      />
      <ChannelChoice form={form} />
    </>
  );
}

function ChannelChoice({ form: { values, change, mistakeIn } }: { form: RuleForm }) {
  const { id: project, services } = useProject();
  const channels = useQuery(read("/projects/{project}/channels", { project }));
  const choose = (name: string, isChosen: boolean) =>
    change({ channels: [...values.channels.filter((other) => other !== name), ...(isChosen ? [name] : [])] });
  const [dialog, askForChannel] = useChannelDialog(({ name }) => choose(name, true));
  const mistake = mistakeIn("channels");
  return (
    <fieldset className="field">
      <legend>Notify</legend>
      <Loaded query={channels} lines={1}>
        {({ rows }) =>
          // One that has been renamed or deleted meanwhile is listed too, so that it can be taken off.
          [...new Set([...rows.map(({ name }) => name), ...values.channels])].map((name) => {
            const kind = rows.find((channel) => channel.name === name)?.kind;
            return (
              <Checkbox
                key={name}
                checked={values.channels.includes(name)}
                onChange={({ target }) => choose(name, target.checked)}
              >
                <span className="ellipsis">{name}</span> <small>{kind && channelKinds[kind]}</small>
              </Checkbox>
            );
          })
        }
      </Loaded>
      {mistake && <small className="mistake">{sentence(mistake)}</small>}
      <div className="row wrap">
        {!services && (
          <Button icon={Plus} onClick={() => askForChannel()}>
            New channel
          </Button>
        )}
        {values.channels.length === 0 && !values.webhook && (
          <small>Without a channel it shows here, and tells nobody.</small>
        )}
      </div>
      {dialog}
    </fieldset>
  );
}

const options: { field: Typed; label: string; placeholder: string; hint: string }[] = [
  { field: "every", label: "Check every", placeholder: "1m", hint: "How often it is evaluated." },
  { field: "repeat", label: "Remind every", placeholder: "Never", hint: "While it fires." },
  {
    field: "keep_firing",
    label: "Keep firing for",
    placeholder: "No time",
    hint: "It must be well this long to resolve.",
  },
  {
    field: "short_window",
    label: "Short window",
    placeholder: "A twelfth of the long one",
    hint: "The rate must be high in this too.",
  },
  { field: "delay", label: "Wait for late data", placeholder: "Up to 30s", hint: "Each window ends this long ago." },
  {
    field: "forget_after",
    label: "Forget a group after",
    placeholder: "24h",
    hint: "Once it has had no data for this long.",
  },
  { field: "max_groups", label: "Most groups", placeholder: "The default", hint: "How many may fire by themselves." },
  { field: "webhook", label: "Webhook of its own", placeholder: "https://…", hint: "Without making it a channel." },
];

/** What few rules need to change. */
export function Timing({ form: { values, change, bind, mistakeIn } }: { form: RuleForm }) {
  const [isOpen, setOpen] = useState(values.webhook !== "");
  const shown = options.filter(({ field }) => takes(values, field));
  return (
    <details
      className="more-options"
      open={isOpen || shown.some(({ field }) => mistakeIn(field))}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary>More options</summary>
      <div className="stack">
        <div className="field-row pairs">
          {shown.map(({ field, ...labelling }) => (
            <Field key={field} {...labelling} {...bind(field)} />
          ))}
        </div>
        <div>
          {takes(values, "notify_no_data") && (
            <Checkbox
              checked={values.notify_no_data}
              onChange={({ target }) => change({ notify_no_data: target.checked })}
            >
              Notify when there is no data
            </Checkbox>
          )}
          <Checkbox
            checked={!values.ignore_failures}
            onChange={({ target }) => change({ ignore_failures: !target.checked })}
          >
            Notify when the query has failed for five minutes
          </Checkbox>
        </div>
      </div>
    </details>
  );
}
