import { Columns3, Download, WrapText } from "lucide-react";
import { useState } from "react";
import { EraseLink } from "../erasure/EraseLink";
import { Button } from "../ui/Button";
import { usePhone } from "../ui/hooks";
import { pluralOf } from "../ui/text";
import { ExportDialog } from "./ExportDialog";
import { useExplorer } from "./explorer";
import { FieldPicker } from "./FieldPicker";

export function ListTools() {
  const { signal, state, update, selection, columns, toggleColumn } = useExplorer();
  const [isExporting, setExporting] = useState(false);
  const isPhone = usePhone();
  const { q, from, to } = selection;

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
      <Button icon={Download} look="quiet" onClick={() => setExporting(true)}>
        {label("Export")}
      </Button>
      {!isPhone && (
        <EraseLink label={`Erase these ${pluralOf(signal.name)}`} of={{ signal: signal.name, q, from, to }} />
      )}
      {isExporting && <ExportDialog onClose={() => setExporting(false)} />}
    </>
  );
}
