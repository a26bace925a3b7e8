import { useMutation, useQuery } from "@tanstack/react-query";
import { Link, useBlocker, useNavigate, useSearch } from "@tanstack/react-router";
import { Lock } from "lucide-react";
import { useMemo, useState } from "react";
import { api } from "../../api/client";
import { afterWrite } from "../../api/queries";
import { useProject } from "../../api/session";
import { Button } from "../../ui/Button";
import { Found } from "../../ui/Found";
import { useSettled, useTitle } from "../../ui/hooks";
import { Empty, ErrorNote } from "../../ui/States";
import { useAlertInAddress } from "../AlertPage";
import { noThreshold, Preview, usePreview } from "../Preview";
import { AlertsFrame, alertLink } from "../parts";
import { type Alert, type Rule, ruleOf } from "../rule";
import { Condition, Kinds } from "./Condition";
import { formOf, mistakeOf } from "./form";
import { Notifying, Timing } from "./Notifying";
import { ruleFrom, type Values, valuesOf } from "./values";
import "./editor.css";

const previewAfterMs = 500;

export function NewAlertPage() {
  // A link may suggest what to watch, but never where to send it.
  const { webhook, ...start } = useSearch({ strict: false });
  return <Editor start={valuesOf(start)} />;
}

export function EditAlertPage() {
  const params = useAlertInAddress();
  // Read once and afresh, under a key that no write makes stale: a later read that failed would take the form away.
  const alert = useQuery({
    queryKey: ["alert to edit", params],
    queryFn: ({ signal }) => api.get("/projects/{project}/alerts/{id}", params, signal),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
  const { copy } = useSearch({ strict: false });
  return (
    <Found noun="alert" query={alert}>
      {(alert) => {
        const rule = { ...ruleOf(alert), name: copy ? `Copy of ${alert.name}` : alert.name };
        return <Editor start={valuesOf(rule, rule)} old={copy ? undefined : alert} />;
      }}
    </Found>
  );
}

function Editor(props: { start: Values; old?: Alert }) {
  const { id: project, name, role } = useProject();
  const navigate = useNavigate();
  const [{ start, old }] = useState(props);
  const [values, setValues] = useState(start);
  const title = old ? "Edit alert" : "New alert";
  useTitle(title, name);

  const saving = useMutation({
    mutationFn: async () =>
      old
        ? api.put(
            "/projects/{project}/alerts/{id}",
            { project, id: old.id },
            { ...ruleFrom(values), version: old.version },
          )
        : api.post("/projects/{project}/alerts", { project }, ruleFrom(values)),
    async onSuccess({ id }) {
      await afterWrite();
      await navigate({ ...alertLink(project, id), ignoreBlocker: true, replace: true });
    },
  });
  useBlocker({
    disabled: values === start,
    shouldBlockFn: ({ current, next }) =>
      current.pathname !== next.pathname && !confirm("Leave without saving the alert?"),
  });

  const settled = useSettled(values, previewAfterMs);
  const trial = useMemo(() => trialOf(settled), [settled]);
  const preview = usePreview(role === "viewer" ? undefined : trial.rule);
  const flaw = trial.error ?? preview.query.error;
  const change = (changed: Partial<Values>) => {
    if (saving.isError) saving.reset();
    setValues((values) => ({ ...values, ...changed }));
  };
  const form = formOf(values, change, saving.error ?? (settled === values ? flaw : undefined));
  const mistake = mistakeOf(flaw);

  if (role === "viewer") {
    return (
      <AlertsFrame>
        <Empty icon={Lock} title="Only members and admins can change alerts" />
      </AlertsFrame>
    );
  }
  return (
    <main className="scroll">
      <form
        className="rule-editor"
        aria-label={title}
        onSubmit={(event) => {
          event.preventDefault();
          if (!saving.isPending) saving.mutate();
        }}
      >
        <div className="stack">
          <h1>{title}</h1>
          <Kinds form={form} />
          <Condition form={form} range={preview.subject.range} />
        </div>
        <div className="rule-preview">
          <Preview
            title="Preview"
            preview={preview}
            lacks={trial.lacks ?? (mistake && "The preview goes on once the marked field is right.")}
          />
        </div>
        <div className="stack">
          <Notifying form={form} />
          <Timing form={form} />
          {saving.error && <ErrorNote error={saving.error} />}
          <div className="row">
            <Button type="submit" look="primary" aria-busy={saving.isPending}>
              {old ? "Save" : "Create alert"}
            </Button>
            <Link
              className="button"
              {...(old
                ? alertLink(project, old.id)
                : { to: "/projects/$project/alerts", params: { project: String(project) } })}
            >
              Cancel
            </Link>
          </div>
        </div>
      </form>
    </main>
  );
}

/** As much of a rule as decides when it fires, so that typing its name asks nothing of the server. */
function trialOf(values: Values): { rule?: Rule; lacks?: string; error?: Error } {
  if (values.kind === "promql" && !values.promql.trim())
    return { lacks: "Write a query to see when it would have fired." };
  if (values.kind === "slo" && !values.objective.trim())
    return { lacks: "Give an objective to see when it would have fired." };
  try {
    const { name, description, severity, channels, webhook, repeat, paused, ignore_failures, ...rule } =
      ruleFrom(values);
    const isUnbounded =
      (rule.kind === "threshold" || rule.kind === "spend") && rule.above == null && rule.below == null;
    return { rule: isUnbounded ? { ...rule, above: noThreshold } : rule };
  } catch (error) {
    return { error: error as Error };
  }
}
