import { useQuery } from "@tanstack/react-query";
import { BellOff, Check, ChevronDown, Merge, Rocket, RotateCcw, UserRound } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { read } from "../api/queries";
import { useProject, useSession } from "../api/session";
import { Button } from "../ui/Button";
import { useFormDialog } from "../ui/Dialog";
import { useKeys } from "../ui/hooks";
import { Picker } from "../ui/Picker";
import { Popover } from "../ui/Popover";
import { toast } from "../ui/Toast";
import { sentence } from "../ui/text";
import type { Issue } from "./issue";
import type { Triage } from "./useTriage";

interface Props {
  issues: Issue[];
  triage: Triage;
}

/** The changes of status that suit some issues, each with its key. */
export function StatusActions({ issues, triage }: Props) {
  const isNot = (status: Issue["status"]) => issues.some((issue) => issue.status !== status);
  const actions = [
    { key: "e", text: "Resolve", icon: Check, verb: "Resolved", status: "resolved", suits: isNot("resolved") },
    {
      key: "E",
      text: "Resolve in the next release",
      icon: Rocket,
      verb: "Resolved",
      status: "resolved",
      in_next_release: true,
      suits: isNot("resolved") && issues.some(({ last_release }) => last_release),
    },
    { key: "m", text: "Ignore", icon: BellOff, verb: "Ignored", status: "ignored", suits: isNot("ignored") },
    { key: "u", text: "Reopen", icon: RotateCcw, verb: "Reopened", status: "unresolved", suits: isNot("unresolved") },
  ] as const;
  const offered = actions
    .filter(({ suits }) => suits)
    .map(({ key, text, icon, verb, suits: _, ...change }) => ({
      ...{ key, text, icon },
      run: () => triage.change(issues, change, verb),
    }));
  useKeys(Object.fromEntries(offered.map(({ key, run }) => [key, run])));
  return offered.map(({ key, text, icon, run }) => (
    <Button key={key} icon={icon} look={key === "e" ? "primary" : undefined} title={`${text} (${key})`} onClick={run}>
      <span className={key === "e" || key === "u" ? undefined : "not-on-phone"}>{text}</span>
    </Button>
  ));
}

export function Assign({ issues, triage }: Props) {
  const [project, me] = [useProject().id, useSession().user?.id];
  const [open, setOpen] = useState(false);
  useKeys({ a: () => setOpen(true) });
  const [first] = issues;
  const service = issues.every(({ service }) => service === first?.service) ? first?.service : undefined;
  const people = useQuery({ ...read("/projects/{project}/issues/assignees", { project, service }), enabled: open });
  const shared = issues.every(({ assignee }) => assignee?.id === first?.assignee?.id) ? first?.assignee : undefined;
  const choice = (id: number, label: string, detail?: string) => ({
    ...{ id, label, detail },
    chosen: id === shared?.id,
    choose: () => triage.change(issues, { assignee: id }, id ? "Assigned" : "Unassigned"),
  });
  const meFirst = people.data?.rows.toSorted((a, b) => Number(b.id === me) - Number(a.id === me)) ?? [];
  const choices = [
    ...meFirst.map(({ id, name }) => choice(id, name, id === me ? "you" : undefined)),
    ...(people.data && issues.some(({ assignee }) => assignee) ? [choice(0, "Nobody")] : []),
  ];
  const trigger = (
    <Button
      icon={UserRound}
      className="assign"
      title="Assign (a)"
      aria-label={shared ? `Assigned to ${shared.name}` : "Assign"}
    >
      <span className={shared ? "ellipsis" : "not-on-phone"}>{shared?.name ?? "Assign"}</span>
      <ChevronDown className="not-on-phone" />
    </Button>
  );
  return (
    <Popover label="Assign" trigger={trigger} open={open} onOpenChange={setOpen}>
      <Picker
        label="Assign to"
        choices={choices}
        loading={people.isPending}
        onChosen={() => setOpen(false)}
        footer={people.error && sentence(people.error.message)}
      />
    </Popover>
  );
}

/** Merging cannot be undone, so it asks first. */
export function MergeIssues({ issues, onMerged }: { issues: Issue[]; onMerged: () => void }) {
  const project = useProject().id;
  const [dialog, openDialog] = useFormDialog();
  const ask = () =>
    openDialog({
      title: `Merge ${issues.length} issues?`,
      submit: "Merge",
      children: (
        <p>
          The one that was seen first gets the events and comments of the rest, now and in future. This cannot be
          undone.
        </p>
      ),
      async onSubmit() {
        const { id } = await api.post(
          "/projects/{project}/issues/merge",
          { project },
          { ids: issues.map(({ id }) => id) },
        );
        toast(`Merged into #${id}`);
        onMerged();
      },
    });
  const isPossible = issues.length > 1;
  useKeys({ M: isPossible ? ask : undefined });
  return (
    <>
      {isPossible && (
        <Button icon={Merge} title="Merge (M)" onClick={ask}>
          <span className="not-on-phone">Merge</span>
        </Button>
      )}
      {dialog}
    </>
  );
}
