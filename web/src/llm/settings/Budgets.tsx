import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState } from "react";
import { api, type RowOf } from "../../api/client";
import { read } from "../../api/queries";
import { useProject } from "../../api/session";
import { Moment } from "../../time/Moment";
import { Button } from "../../ui/Button";
import { useFormDialog } from "../../ui/Dialog";
import { Field, Select } from "../../ui/Form";
import { RowActions } from "../../ui/RowActions";
import { Section } from "../../ui/Section";
import { Loaded } from "../../ui/States";
import { Table } from "../../ui/Table";
import { dollarsText, exactDollarsText } from "../money";
import "./settings.css";

type Budget = RowOf<"/projects/{project}/llm/budgets">;

const scopes = { project: "The whole project", key: "An ingest key", customer: "Customers" };
const periods = { month: "A month", day: "A day", total: "In total" };
const rereadMs = 5000;

function useKeyNames(): Record<string, string> {
  const { id: project, role } = useProject();
  const keys = useQuery({ ...read("/projects/{project}/keys", { project }), enabled: role !== "viewer" });
  return Object.fromEntries(keys.data?.rows.map(({ id, name }) => [id, `${name} #${id}`]) ?? []);
}

export function Budgets() {
  const { id: project, role } = useProject();
  const budgets = useQuery({ ...read("/projects/{project}/llm/budgets", { project }), refetchInterval: rereadMs });
  const keyNames = useKeyNames();
  const [dialog, openDialog] = useFormDialog();
  const nameOf = ({ scope, key_id = 0, customer }: Budget) =>
    ({
      project: scopes.project,
      key: `Key ${keyNames[key_id] ?? `#${key_id}`}`,
      customer: customer ? `Customer ${customer}` : "Each customer",
    })[scope];

  const askToSave = (old?: Budget) =>
    openDialog({
      title: old ? "Edit budget" : "New budget",
      submit: "Save",
      children: <BudgetFields old={old} />,
      async onSubmit({ scope, key, customer, period, limit }) {
        const choices = { scope, period } as Pick<Budget, "scope" | "period">;
        const budget = { ...choices, key_id: key ? Number(key) : undefined, customer, limit_usd: Number(limit) };
        if (old) await api.put("/projects/{project}/llm/budgets/{id}", { project, id: old.id }, budget);
        else await api.post("/projects/{project}/llm/budgets", { project }, budget);
      },
    });
  const askToDelete = (budget: Budget) =>
    openDialog({
      title: `Delete the budget of “${nameOf(budget)}”?`,
      submit: "Delete",
      danger: true,
      children: <p>It no longer limits what is spent, from the next call.</p>,
      onSubmit: () => api.delete("/projects/{project}/llm/budgets/{id}", { project, id: budget.id }),
    });
  return (
    <Section
      title="Budgets"
      lead="The proxy refuses a call that could take the spend past a limit, and under a budget one to a model without a price. Calls that are known only from spans do not count. Days and months are UTC's."
      action={
        role === "admin" && (
          <Button icon={Plus} onClick={() => askToSave()}>
            New budget
          </Button>
        )
      }
    >
      <Loaded query={budgets}>
        {({ rows }) => (
          <Table
            label="Budgets"
            rows={rows}
            rowKey={({ id }) => id}
            empty="Nothing limits what is spent."
            columns={[
              { title: "For", cell: nameOf },
              { title: "Spent", cell: (budget) => <Use {...budget} /> },
              { title: "Starts again", cell: ({ resets_at }) => <Moment time={resets_at} /> },
              role === "admin" && {
                title: "Actions",
                kind: "buttons",
                cell: (row) => (
                  <RowActions name={nameOf(row)} onEdit={() => askToSave(row)} onDelete={() => askToDelete(row)} />
                ),
              },
            ]}
          />
        )}
      </Loaded>
      {dialog}
    </Section>
  );
}

function Use({ scope, customer, period, spent_usd, limit_usd, counting }: Budget) {
  const share = limit_usd > 0 ? spent_usd / limit_usd : 1;
  return (
    <div className="gauge">
      <p>
        <b title={exactDollarsText(spent_usd)}>{dollarsText(spent_usd)}</b> of {exactDollarsText(limit_usd)}{" "}
        {periods[period].toLowerCase()}
        {scope === "customer" && !customer && <small>, by the one who spent most</small>}{" "}
        {share >= 1 && <span className="badge bad">Used up</span>}
        {counting && <span className="badge">Still counting earlier calls</span>}
      </p>
      <progress
        aria-label="Share of the budget"
        className={share >= 1 ? "bad" : share >= 0.8 ? "caution" : undefined}
        value={share}
      />
    </div>
  );
}

function BudgetFields({ old }: { old?: Budget }) {
  const [scope, setScope] = useState<string>(old?.scope ?? "project");
  const keys = { ...(old?.key_id && { [old.key_id]: `#${old.key_id}` }), ...useKeyNames() };
  return (
    <>
      <Select
        label="For"
        name="scope"
        options={scopes}
        value={scope}
        onChange={({ target }) => setScope(target.value)}
      />
      {scope === "key" && <Select label="Key" name="key" required options={keys} defaultValue={old?.key_id} />}
      {scope === "customer" && (
        <Field
          label="Customer"
          name="customer"
          defaultValue={old?.customer}
          hint="As in X-Plimsoll-Customer. Leave it empty to give each customer this limit."
        />
      )}
      <Field
        label="Limit, in US dollars"
        name="limit"
        type="number"
        min={0}
        step="any"
        required
        defaultValue={old?.limit_usd}
      />
      <Select label="Period" name="period" options={periods} defaultValue={old?.period} />
    </>
  );
}
