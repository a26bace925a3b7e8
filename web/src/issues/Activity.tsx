import { useRef } from "react";
import { api } from "../api/client";
import { useProject } from "../api/session";
import { Moment } from "../time/Moment";
import { Form } from "../ui/Form";
import { useKeys } from "../ui/hooks";
import { Part } from "./event/Part";
import type { IssueDetails } from "./issue";

type Entry = IssueDetails["activity"][number];

const deeds: Record<Entry["kind"], (text: string) => string> = {
  comment: () => "commented",
  resolved: () => "resolved it",
  resolved_in_next_release: (release) => `resolved it in the release after ${release}`,
  ignored: () => "ignored it",
  unresolved: () => "reopened it",
  regressed: (release) => `It came back${release && ` in ${release}`}`,
  assigned: (name) => `assigned it to ${name}`,
  unassigned: () => "unassigned it",
  merged: (other) => `merged ${other} into it`,
};

/** Comments and changes, the latest first. */
export function Activity({ issue }: { issue: IssueDetails }) {
  return (
    <Part title="Activity">
      {useProject().role !== "viewer" && <Comment id={issue.id} />}
      <ul className="activity">
        {issue.activity.toReversed().map(({ id, time, kind, actor, text }) => (
          <li key={id} className={kind}>
            <b>{actor}</b> {deeds[kind](text)}{" "}
            <small>
              <Moment time={time} />
            </small>
            {kind === "comment" && <p>{text}</p>}
          </li>
        ))}
        <li>
          First seen{issue.first_release && ` in ${issue.first_release}`}{" "}
          <small>
            <Moment time={issue.first_seen} />
          </small>
        </li>
      </ul>
    </Part>
  );
}

function Comment({ id }: { id: number }) {
  const project = useProject().id;
  const box = useRef<HTMLTextAreaElement>(null);
  useKeys({ c: () => box.current?.focus() });
  const send = async ({ text = "" }) => {
    await api.post("/projects/{project}/issues/{id}/comments", { project, id }, { text });
    box.current?.form?.reset();
  };
  return (
    <Form submit="Comment" onSubmit={send}>
      <textarea
        ref={box}
        name="text"
        aria-label="Comment"
        placeholder="Add a comment…"
        required
        maxLength={10_000}
        onKeyDown={({ key, metaKey, ctrlKey, currentTarget }) => {
          if (key === "Enter" && (metaKey || ctrlKey)) currentTarget.form?.requestSubmit();
          if (key === "Escape") currentTarget.blur();
        }}
      />
    </Form>
  );
}
