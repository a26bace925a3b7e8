import { Columns3, Download, WrapText } from "lucide-react";
import { download, urlOf } from "../api/client";
import { joinFields } from "../search/tokens";
import { Button } from "../ui/Button";
import { useFormDialog } from "../ui/Dialog";
import { Field, Select } from "../ui/Form";
import { pluralOf } from "../ui/text";
import { pathOf, useExplorer } from "./explorer";
import { FieldPicker } from "./FieldPicker";

const formats = { shown: "CSV, with the columns shown", csv: "CSV, with every field", jsonl: "JSON lines" };

export function ListTools() {
  const { signal, state, update, selection, columns, toggleColumn } = useExplorer();
  const [dialog, openDialog] = useFormDialog();

  const askExport = () =>
    openDialog({
      title: `Export ${pluralOf(signal.name)}`,
      submit: "Download",
      local: true,
      children: (
        <>
          <Select label="Format" name="format" options={formats} />
          <Field
            label="At most"
            name="limit"
            type="number"
            min={1}
            max={1_000_000}
            defaultValue={100_000}
            required
            hint={`Of the ${signal.noun}s that match, in the list's order.`}
          />
        </>
      ),
      onSubmit({ format, limit }) {
        const url = urlOf(pathOf(signal, "/export"), {
          ...selection,
          sort: state.sort,
          limit: Number(limit),
          format: format === "jsonl" ? "jsonl" : "csv",
          columns: format === "shown" ? `time,${joinFields(columns)}` : undefined,
        });
        download(url);
      },
    });

  const label = (text: string) => <span className="tool-label">{text}</span>;
  return (
    <>
      <Button
        icon={WrapText}
        look="quiet"
        aria-pressed={Boolean(state.wrap)}
        onClick={() => update({ wrap: state.wrap ? undefined : "1" }, true)}
      >
        {label("Wrap")}
      </Button>
      <FieldPicker
        label="Columns"
        several
        align="end"
        chosen={columns}
        onChoose={toggleColumn}
        trigger={
          <Button icon={Columns3} look="quiet">
            {label("Columns")}
          </Button>
        }
      />
      <Button icon={Download} look="quiet" onClick={askExport}>
        {label("Export")}
      </Button>
      {dialog}
    </>
  );
}
