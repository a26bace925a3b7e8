import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, type Body, type RowOf } from "../../api/client";
import { read } from "../../api/queries";
import { useProject } from "../../api/session";
import { useFormDialog } from "../../ui/Dialog";
import { Checkbox, Field, Select, TextArea } from "../../ui/Form";
import { Note } from "../../ui/States";

export type Channel = RowOf<"/projects/{project}/channels">;

export const channelKinds = { slack: "Slack", pagerduty: "PagerDuty", email: "E-mail", webhook: "Webhook" };

/** Returns the open dialog to render, and a function that opens one for a new channel or an old one. */
export function useChannelDialog(onSaved?: (channel: Channel) => void) {
  const project = useProject().id;
  const [dialog, openDialog] = useFormDialog();
  const ask = (old?: Channel) =>
    openDialog({
      title: old ? `Edit “${old.name}”` : "New channel",
      submit: "Save",
      children: <ChannelFields old={old} />,
      async onSubmit({ name = "", kind = old?.kind, url, routing_key, to, secret, headers, no_secret, no_headers }) {
        const draft: Body<"post", "/projects/{project}/channels"> = {
          ...{ name, url, routing_key },
          kind: kind as Channel["kind"],
          to: to ? [to] : undefined,
          secret: secret || (no_secret && ""),
          headers: headers?.trim() ? readHeaders(headers) : no_headers ? {} : undefined,
        };
        const saved = await (old
          ? api.put("/projects/{project}/channels/{id}", { project, id: old.id, version: old.version }, draft)
          : api.post("/projects/{project}/channels", { project }, draft));
        onSaved?.(saved);
      },
    });
  return [dialog, ask] as const;
}

function readHeaders(typed: string) {
  const lines = typed.split("\n").filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line, index) => {
      const colon = line.indexOf(":");
      if (colon < 0) throw new Error(`header ${index + 1} has no colon; write it as Name: value`);
      return [line.slice(0, colon), line.slice(colon + 1)];
    }),
  );
}

const kept = "Stored; leave it empty to keep it";
const secretInput = { type: "password", autoComplete: "new-password" };

function ChannelFields({ old }: { old?: Channel }) {
  const [kind, setKind] = useState(old?.kind ?? "slack");
  const channels = useQuery(read("/projects/{project}/channels", { project: useProject().id }));
  const address = (example: string) => ({
    name: "url",
    required: !old,
    autoComplete: "off",
    spellCheck: false,
    placeholder: old ? `${old.target}/…; leave it empty to keep it` : example,
  });
  return (
    <>
      <Field label="Name" name="name" required defaultValue={old?.name} placeholder="on-call" autoComplete="off" />
      {!old && (
        <Select
          label="Kind"
          name="kind"
          options={channelKinds}
          value={kind}
          onChange={({ target }) => setKind(target.value as Channel["kind"])}
        />
      )}
      {kind === "slack" && (
        <Field
          label="Incoming webhook"
          {...address("https://hooks.slack.com/services/…")}
          hint="From a Slack app's Incoming Webhooks. It is stored encrypted, and never shown again."
        />
      )}
      {kind === "pagerduty" && (
        <>
          <Field
            label="Integration key"
            name="routing_key"
            {...secretInput}
            required={!old}
            placeholder={old && kept}
            hint="Of a service's Events API v2 integration. It is stored encrypted, and never shown again."
          />
          <Field
            label="Events API"
            name="url"
            defaultValue={old?.url}
            placeholder="The one in the US"
            hint="In the EU it is https://events.eu.pagerduty.com/v2/enqueue."
          />
        </>
      )}
      {kind === "email" && (
        <>
          {channels.data?.email_ready === false && (
            <Note>No mail server is set. Whoever runs Plimsoll can name one with --smtp-host.</Note>
          )}
          <TextArea
            label="To"
            name="to"
            rows={2}
            required
            defaultValue={old?.to?.join(", ")}
            hint="Addresses between commas, or one to a line."
          />
        </>
      )}
      {kind === "webhook" && (
        <>
          <Field
            label="Address"
            {...address("https://example.com/hooks/plimsoll")}
            hint="It gets a signed POST of JSON. All three of these are stored encrypted, and never shown again."
          />
          <Field
            label="Signing secret"
            name="secret"
            {...secretInput}
            placeholder={old?.has_secret ? kept : "The project's"}
          />
          {old?.has_secret && <Checkbox name="no_secret">Sign with the project's secret instead</Checkbox>}
          <TextArea
            label="Headers"
            name="headers"
            rows={2}
            className="mono"
            spellCheck={false}
            placeholder={old?.headers ? `${old.headers.join(", ")}. ${kept}` : "Authorization: Bearer …"}
          />
          {old?.headers && <Checkbox name="no_headers">Remove the stored headers</Checkbox>}
        </>
      )}
    </>
  );
}
