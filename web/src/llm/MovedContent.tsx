import { MessageSquareText } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { valueText } from "../api/json";
import { useProject } from "../api/session";
import type { EventRow } from "../explore/explorer";
import { Button } from "../ui/Button";
import { Note, Skeleton } from "../ui/States";

const SpanContent = lazy(async () => ({ default: (await import("./call/SpanContent")).SpanContent }));

/** Offers the prompts and answers that were moved out of a span or a log line, since they are kept apart. */
export function MovedContent({ row }: { row: EventRow & { trace_id?: string; span_id?: string } }) {
  const isViewer = useProject().role === "viewer";
  const [isShown, setShown] = useState(false);
  const fate = row.attributes?.["plimsoll.content"];
  if (fate === "discarded") return <Note>Its prompts and answers were not recorded.</Note>;
  if (fate !== "moved") return null;
  if (isViewer) return <Note>Its prompts and answers are hidden from viewers.</Note>;

  const named = valueText(row.attributes?.["plimsoll.content_id"]);
  const [trace_id = "", span_id = ""] = named ? named.split("/") : [row.trace_id, row.span_id];
  return (
    <>
      <div>
        <Button icon={MessageSquareText} aria-expanded={isShown} onClick={() => setShown(!isShown)}>
          {isShown ? "Hide" : "Show"} what was said
        </Button>
      </div>
      {isShown && (
        <Suspense fallback={<Skeleton />}>
          <SpanContent {...{ trace_id, span_id }} time={row.time} />
        </Suspense>
      )}
    </>
  );
}
