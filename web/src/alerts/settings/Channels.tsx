import { useMutation, useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState } from "react";
import { api } from "../../api/client";
import { afterWrite, read } from "../../api/queries";
import { useProject } from "../../api/session";
import { Moment } from "../../time/Moment";
import { Button } from "../../ui/Button";
import { Code } from "../../ui/Copy";
import { useFormDialog } from "../../ui/Dialog";
import { RowActions } from "../../ui/RowActions";
import { Section } from "../../ui/Section";
import { ErrorNote, Loaded } from "../../ui/States";
import { Table } from "../../ui/Table";
import { toast } from "../../ui/Toast";
import { countText, sentence } from "../../ui/text";
import { Deliveries, Outcome } from "../Deliveries";
import { refetchInterval } from "../rule";
import { type Channel, channelKinds, useChannelDialog } from "./ChannelDialog";

export function Channels() {
  const { id: project, role, services } = useProject();
  const mayEdit = role !== "viewer" && !services;
  const channels = useQuery({ ...read("/projects/{project}/channels", { project }), refetchInterval });
  const [editing, askToSave] = useChannelDialog();
  const [dialog, openDialog] = useFormDialog();
  const askToDelete = ({ id, name }: Channel) =>
    openDialog({
      title: `Delete “${name}”?`,
      submit: "Delete",
      danger: true,
      children: <p>Its secrets are deleted too, and what is waiting for it is not sent.</p>,
      onSubmit: () => api.delete("/projects/{project}/channels/{id}", { project, id }),
    });
  const add = mayEdit && (
    <Button icon={Plus} onClick={() => askToSave()}>
      New channel
    </Button>
  );
  return (
    <>
      <Section
        title="Channels"
        lead="Where alerts send their notices. One that cannot be reached is tried again, and delays no other."
        action={add}
      >
        <Loaded query={channels}>
          {({ rows }) => (
            <Table
              label="Channels"
              rows={rows}
              rowKey={({ id }) => id}
              empty="None yet. Add Slack, PagerDuty, e-mail or a webhook."
              columns={[
                { title: "Name", kind: "wide", cell: (channel) => <About {...channel} /> },
                { title: "Latest", cell: (channel) => <Latest {...channel} /> },
                mayEdit && {
                  title: "Actions",
                  kind: "buttons",
                  cell: (channel) => (
                    <>
                      <Test channel={channel} />
                      <RowActions
                        name={channel.name}
                        onEdit={() => askToSave(channel)}
                        onDelete={() => askToDelete(channel)}
                      />
                    </>
                  ),
                },
              ]}
            />
          )}
        </Loaded>
      </Section>
      <Log channels={channels.data?.rows ?? []} />
      {role === "admin" && <SigningSecret />}
      {editing}
      {dialog}
    </>
  );
}

function About({ name, kind, target, to, problem, last_attempt }: Channel) {
  const trouble = problem || last_attempt?.problem;
  return (
    <div className="lines-cell">
      <span>{name}</span>
      <small>
        {channelKinds[kind]} · {to?.join(", ") ?? target}
      </small>
      {trouble && <small className="bad">{sentence(trouble)}</small>}
    </div>
  );
}

function Latest({ last_attempt, waiting }: Channel) {
  if (!last_attempt) return <span className="muted nowrap">Never tried</span>;
  return (
    <span className="nowrap">
      {waiting > 0 ? (
        <span className="badge caution">{countText(waiting)} waiting</span>
      ) : (
        <Outcome state={last_attempt.state} />
      )}{" "}
      <Moment time={last_attempt.time} />
    </span>
  );
}

function Test({ channel: { id, name } }: { channel: Channel }) {
  const project = useProject().id;
  const test = useMutation({
    mutationFn: () => api.post("/projects/{project}/channels/{id}/test", { project, id }),
    onSuccess: ({ state }) =>
      toast(state === "delivered" ? `The test reached ${name}` : `The test did not reach ${name}`),
    onError: ({ message }) => toast(sentence(message)),
    onSettled: afterWrite,
  });
  return (
    <Button
      look="quiet"
      aria-label={`Test ${name}`}
      aria-busy={test.isPending}
      onClick={() => test.isPending || test.mutate()}
    >
      Test
    </Button>
  );
}

function Log({ channels }: { channels: Channel[] }) {
  const [chosen, setChosen] = useState(0);
  const channel = channels.find(({ id }) => id === chosen)?.id;
  const choice = channels.length > 1 && (
    <select aria-label="Deliveries to" value={channel ?? 0} onChange={({ target }) => setChosen(Number(target.value))}>
      <option value={0}>All channels</option>
      {channels.map(({ id, name }) => (
        <option key={id} value={id}>
          {name}
        </option>
      ))}
    </select>
  );
  return (
    <Section title="Delivery log" action={choice}>
      <Deliveries channel={channel} />
    </Section>
  );
}

function SigningSecret() {
  const project = useProject().id;
  const reveal = useMutation({
    mutationFn: () => api.get("/projects/{project}/webhook-secret", { project }),
    gcTime: 0,
  });
  return (
    <Section
      title="Signing secret"
      lead="It signs every webhook that has no secret of its own, so that a receiver can tell that a notice came from here."
      padded
    >
      {reveal.data ? (
        <Code label="the signing secret">{reveal.data.secret}</Code>
      ) : (
        <Button onClick={() => reveal.mutate()}>Show the secret</Button>
      )}
      {reveal.error && <ErrorNote error={reveal.error} />}
    </Section>
  );
}
