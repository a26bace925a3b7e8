import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { api, type RowOf } from "../../api/client";
import { queryClient, read } from "../../api/queries";
import { useProject } from "../../api/session";
import { JobLink } from "../../jobs/cells";
import { JobInAddress } from "../../jobs/JobDialog";
import { followEvery } from "../../jobs/job";
import { Progress } from "../../jobs/Progress";
import { spanText, timeText } from "../../time/format";
import { Moment } from "../../time/Moment";
import { endOfDay, minute } from "../../time/range";
import { Button } from "../../ui/Button";
import { useFormDialog } from "../../ui/Dialog";
import { Field } from "../../ui/Form";
import { Section } from "../../ui/Section";
import { Loaded } from "../../ui/States";
import { Table } from "../../ui/Table";
import { repricedText } from "./repriced";

const path = "/projects/{project}/llm/repricings";

type Repricing = RowOf<typeof path>;

/** Without a range, it covers all that is kept. */
export const reprice = (project: number, { from, to, model }: Partial<Record<"from" | "to" | "model", string>>) =>
  api.post(path, { project }, { from: from || "1970-01-01", to: to || undefined, model: model || undefined });

export function Repricings() {
  const { id: project, role } = useProject();
  const repricings = useQuery({
    ...read(path, { project }),
    refetchInterval: ({ state }) => followEvery(...(state.data?.rows ?? [])),
  });
  const changed = repricings.data?.rows.map(({ changed }) => changed).join();
  // biome-ignore lint/correctness/useExhaustiveDependencies: costs that were read before may be others now
  useEffect(() => void queryClient.invalidateQueries({ queryKey: ["events"] }), [changed]);

  const [dialog, openDialog] = useFormDialog();
  const ask = () =>
    openDialog({
      title: "Reprice past calls",
      submit: "Reprice",
      children: (
        <>
          <Field label="Model" name="model" placeholder="All" />
          <div className="field-pair">
            <Field label="From" name="from" type="date" />
            <Field label="To the end of" name="last" type="date" />
          </div>
          <small>Days are UTC's. Without them, all calls that are kept are repriced.</small>
        </>
      ),
      onSubmit: ({ model, from, last }) => reprice(project, { model, from, to: last && endOfDay(last) }),
    });
  return (
    <Section
      title="Repricing"
      lead="A call keeps the cost that it was given. Repricing gives it the price that now stands for its time."
      action={role === "admin" && <Button onClick={ask}>Reprice…</Button>}
    >
      <Loaded query={repricings}>
        {({ rows }) => (
          <Table
            label="Repricings"
            rows={rows}
            rowKey={({ id }) => id}
            empty="Nothing has been repriced."
            columns={[
              {
                title: "Model",
                cell: ({ id, model }) => <JobLink id={id}>{model ? <code>{model}</code> : "All"}</JobLink>,
              },
              {
                title: "Calls of",
                cell: periodText,
              },
              { title: "Outcome", cell: (repricing) => repricing.state !== "waiting" && repricedText(repricing) },
              { title: "State", cell: (repricing) => <Progress {...repricing} /> },
              { title: "Asked for", cell: ({ created }) => <Moment time={created} /> },
            ]}
          />
        )}
      </Loaded>
      {dialog}
      <JobInAddress reach={{ project }} />
    </Section>
  );
}

function periodText({ from, to }: Repricing): string {
  const range = { from: Date.parse(from), to: Date.parse(to) };
  return `${range.from > 0 ? spanText(range, "utc") : `All until ${timeText(range.to, "utc", minute)}`} UTC`;
}
