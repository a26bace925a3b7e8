import { useQuery } from "@tanstack/react-query";
import { useNavigate, useSearch } from "@tanstack/react-router";
import { Plus } from "lucide-react";
import { api, type RowOf } from "../../api/client";
import { read } from "../../api/queries";
import { useProject } from "../../api/session";
import type { Query } from "../../shell/address";
import { Button } from "../../ui/Button";
import { FormDialog, useFormDialog } from "../../ui/Dialog";
import { Checkbox, Field, Form } from "../../ui/Form";
import { RowActions } from "../../ui/RowActions";
import { Section } from "../../ui/Section";
import { Loaded } from "../../ui/States";
import { Table } from "../../ui/Table";
import { countText, sentence } from "../../ui/text";
import { Repricings, reprice } from "./Repricings";
import { RateList, usualRates } from "./rates";
import "./settings.css";

type Override = RowOf<"/projects/{project}/llm/price-overrides">;

export function Prices() {
  const { model = "", provider = "", add } = useSearch({ strict: false });
  const navigate = useNavigate();
  const update = (change: Query) =>
    navigate({ to: ".", search: (current) => ({ ...current, ...change }), replace: true });
  const isAdmin = useProject().role === "admin";
  return (
    <>
      <Section
        title="Prices"
        lead="Calls are priced by a bundled table, made from Pydantic's genai-prices, unless the project has a price of its own. Rates are in US dollars for a million tokens."
        padded
      >
        <div className="stack">
          <div className="price-question">
            <Form
              key={`${model} ${provider}`}
              submit="Look up"
              local
              onSubmit={(typed) => update({ model: typed.model?.trim(), provider: typed.provider?.trim() })}
            >
              <Field label="Model" name="model" required defaultValue={model} placeholder="gpt-5-mini" />
              <Field label="Provider" name="provider" defaultValue={provider} placeholder="Any" />
            </Form>
          </div>
          {model && <Listing model={model} provider={provider} />}
        </div>
      </Section>
      <Overrides onAdd={isAdmin ? () => update({ add: "1" }) : undefined} />
      <Repricings />
      {add && isAdmin && <NewPrice model={model} provider={provider} onClose={() => update({ add: undefined })} />}
    </>
  );
}

function Listing({ model, provider }: { model: string; provider: string }) {
  const price = useQuery(read("/projects/{project}/llm/prices", { project: useProject().id, model, provider }));
  return (
    <Loaded query={price} lines={2}>
      {({ priced, source, note, rates, long_context }) => (
        <section className="stack price-listing" aria-label="Price in force">
          {!priced && (
            <p>
              <span className="badge caution">unpriced</span> No price is known for <b>{model}</b>, so its calls are
              left out of the spend.
            </p>
          )}
          {priced && (Object.keys(rates).length > 0 ? <RateList rates={rates} /> : <b>Free</b>)}
          {long_context && (
            <>
              <p>For the whole of a call with more than {countText(long_context.above_input_tokens)} input tokens:</p>
              <RateList rates={long_context.rates} />
            </>
          )}
          {priced && (
            <small>
              Source: {source}. {note && sentence(note)}
            </small>
          )}
        </section>
      )}
    </Loaded>
  );
}

function Overrides({ onAdd }: { onAdd?: () => void }) {
  const project = useProject().id;
  const overrides = useQuery(read("/projects/{project}/llm/price-overrides", { project }));
  const [dialog, openDialog] = useFormDialog();
  const askToDelete = ({ id, model }: Override) =>
    openDialog({
      title: `Delete the price of “${model}”?`,
      submit: "Delete",
      danger: true,
      children: (
        <p>
          New calls get the price that it replaced, if there is one. Past ones keep their cost until they are repriced.
        </p>
      ),
      onSubmit: () => api.delete("/projects/{project}/llm/price-overrides/{id}", { project, id }),
    });
  const add = onAdd && (
    <Button icon={Plus} onClick={onAdd}>
      New price
    </Button>
  );
  return (
    <Section
      title="The project's own prices"
      lead="For a model that the table lacks, or a rate that you have agreed."
      action={add}
    >
      <Loaded query={overrides}>
        {({ rows }) => (
          <Table
            label="Own prices"
            rows={rows}
            rowKey={({ id }) => id}
            empty="There is none."
            columns={[
              { title: "Model", cell: ({ model }) => <code>{model}</code> },
              { title: "Provider", cell: ({ provider }) => provider ?? <span className="muted">Any</span> },
              {
                title: "From",
                cell: ({ from }) => from?.replace("T00:00:00Z", "") ?? <span className="muted">Always</span>,
              },
              { title: "Rates", cell: ({ rates }) => <RateList rates={rates} /> },
              Boolean(onAdd) && {
                title: "Actions",
                kind: "buttons",
                cell: (row) => <RowActions name={row.model} onDelete={() => askToDelete(row)} />,
              },
            ]}
          />
        )}
      </Loaded>
      {dialog}
    </Section>
  );
}

function NewPrice({ model, provider, onClose }: { model: string; provider: string; onClose: () => void }) {
  const project = useProject().id;
  const save = async (typed: Query) => {
    const rates = Object.fromEntries(
      Object.keys(usualRates).flatMap((name) => (typed[name] ? [[name, Number(typed[name])]] : [])),
    );
    const draft = { model: typed.model ?? "", provider: typed.provider, from: typed.from, rates };
    const saved = await api.post("/projects/{project}/llm/price-overrides", { project }, draft);
    if (typed.reprice) await reprice(project, { from: saved.from, model: saved.model });
  };
  return (
    <FormDialog title="New price" submit="Save" onSubmit={save} onClose={onClose}>
      <Field label="Model" name="model" required defaultValue={model} hint="Its name, or the start of one and a *." />
      <div className="field-pair">
        <Field label="Provider" name="provider" defaultValue={provider} placeholder="Any" />
        <Field label="From" name="from" type="date" hint="In UTC. Empty is always." />
        {Object.entries(usualRates).map(([name, label], place) => (
          <Field
            key={name}
            label={label}
            name={name}
            type="number"
            min={0}
            step="any"
            required={place < 2}
            placeholder={place < 2 ? undefined : "As input"}
          />
        ))}
      </div>
      <small>In US dollars for a million tokens; 0 is free. They replace all of the table's rates for the model.</small>
      <Checkbox name="reprice" defaultChecked>
        Reprice its past calls
      </Checkbox>
    </FormDialog>
  );
}
