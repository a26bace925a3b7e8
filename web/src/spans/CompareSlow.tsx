import { useQuery } from "@tanstack/react-query";
import { readEvents } from "../api/queries";
import { useExplorer } from "../explore/explorer";
import { firstValue } from "../explore/timeline";
import { elapsedText } from "../time/format";
import { Button } from "../ui/Button";

const roundedDown = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 3,
  roundingMode: "floor",
  useGrouping: false,
});

/** Selects the slowest twentieth of the spans that match, to be compared with the rest. */
export function CompareSlow() {
  const { selection, state, update } = useExplorer();
  const stats = useQuery(readEvents("/projects/{project}/spans/stats", { ...selection, agg: "p95(duration_ms)" }));
  const [row] = stats.data?.rows ?? [];
  const p95 = row && firstValue(row);
  const focus = p95 ? `duration_ms:>=${roundedDown.format(p95)}` : undefined;
  if (focus && focus === state.focus) return null;
  return (
    <Button
      disabled={!focus || stats.isPlaceholderData}
      title={p95 ? `Those of ${elapsedText(p95)} or more` : undefined}
      onClick={() => update({ focus })}
    >
      Compare the slowest 5% with the rest
    </Button>
  );
}
