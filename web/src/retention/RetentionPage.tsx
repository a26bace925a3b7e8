import { useQuery } from "@tanstack/react-query";
import { api, type Reply } from "../api/client";
import { forgetEvents, read } from "../api/queries";
import { useProject } from "../api/session";
import { timeText, zonePreference } from "../time/format";
import { minute } from "../time/range";
import { useFormDialog } from "../ui/Dialog";
import { Checkbox, Field, Form } from "../ui/Form";
import { Section } from "../ui/Section";
import { ErrorNote, Loaded } from "../ui/States";
import { Table } from "../ui/Table";
import { toast } from "../ui/Toast";
import { bytesText, capitalised, counted, countText } from "../ui/text";
import { Applied } from "./Applied";
import { kindNames, kinds, nounOf } from "./kinds";

type Days = Reply<"get", "/projects/{project}/retention">;
type Preview = Reply<"get", "/projects/{project}/retention/preview">;

const listed = new Intl.ListFormat("en-GB");

export function RetentionPage() {
  return (
    <>
      <Setting />
      {!useProject().services && <Applied />}
    </>
  );
}

function Setting() {
  const { id: project, role } = useProject();
  const retention = useQuery(read("/projects/{project}/retention", { project }));
  const [dialog, openDialog] = useFormDialog();
  const submit = async (current: Days, values: Partial<Record<string, string>>) => {
    // Another admin may have lengthened it since the form was read: so only changes are sent, and are set against the latest.
    const wanted = (kind: string) => Number(values[`${kind}_days`]);
    const changed = kindNames.filter((kind) => wanted(kind) !== current[`${kind}_days`]);
    const days = Object.fromEntries(changed.map((kind) => [`${kind}_days`, wanted(kind)]));
    const discard = !values.bodies;
    const bodies = discard !== Boolean(current.discard_llm_bodies) && { discard_llm_bodies: discard };
    const save = async () => {
      await api.put("/projects/{project}/retention", { project }, { ...days, ...bodies });
      forgetEvents();
      toast("Saved");
    };
    const latest = await api.get("/projects/{project}/retention", { project });
    const shortened = changed.filter((kind) => wanted(kind) < (latest[`${kind}_days`] ?? 0));
    if (shortened.length === 0) return save();

    const preview = await api
      .get("/projects/{project}/retention/preview", { project, ...days })
      .catch((error: Error) => error);
    const lost = listed.format(shortened.map(nounOf));
    openDialog({
      title: `Keep ${listed.format(shortened.map((kind) => `${nounOf(kind)} for only ${counted(wanted(kind), "day")}`))}?`,
      submit: `Delete older ${shortened.length > 2 ? "records" : lost}`,
      danger: true,
      children: (
        <>
          <p>Older {lost} disappear at once and are then deleted for good.</p>
          {preview instanceof Error ? (
            <ErrorNote error={new Error(`they could not be counted: ${preview.message}`)} />
          ) : (
            <Losses {...preview} />
          )}
        </>
      ),
      onSubmit: save,
    });
  };
  return (
    <Section
      title="Retention"
      lead={`How long records are kept. ${role === "admin" ? "You see what a change deletes before it does." : "An admin can change it."}`}
      padded
    >
      <Loaded query={retention}>
        {(current) => (
          <Form
            key={JSON.stringify(current)}
            submit={role === "admin" ? "Save" : undefined}
            onSubmit={(values) => submit(current, values)}
          >
            <div className="field-grid">
              {kindNames.map((kind) => {
                const { noun, ...field } = kinds[kind];
                return (
                  <Field
                    key={kind}
                    {...field}
                    name={`${kind}_days`}
                    label={`Days of ${noun}`}
                    type="number"
                    min={1}
                    max={36_500}
                    required
                    defaultValue={current[`${kind}_days`]}
                    disabled={role !== "admin"}
                  />
                );
              })}
            </div>
            <Checkbox name="bodies" defaultChecked={!current.discard_llm_bodies} disabled={role !== "admin"}>
              Record the requests and responses of new LLM calls. Viewers never see them.
            </Checkbox>
          </Form>
        )}
      </Loaded>
      {dialog}
    </Section>
  );
}

function Losses({ rows, issues }: Preview) {
  const zone = zonePreference.use();
  return (
    <>
      <div className="card">
        <Table
          label="To be deleted"
          rows={rows}
          rowKey={({ kind }) => kind}
          empty="Nothing is deleted."
          columns={[
            { title: "Records", cell: ({ kind }) => capitalised(nounOf(kind)) },
            { title: "Older than", cell: ({ kept_from }) => timeText(Date.parse(kept_from), zone, minute) },
            { title: "Rows", kind: "number", cell: ({ rows }) => countText(rows) },
            { title: "Frees about", kind: "number", cell: ({ bytes }) => (bytes === null ? "–" : bytesText(bytes)) },
          ]}
        />
      </div>
      {issues > 0 && <p>{counted(issues, "issue")} would have no event left, and go too, comments and all.</p>}
    </>
  );
}
