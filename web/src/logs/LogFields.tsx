import { ScrollText, Waypoints } from "lucide-react";
import { EventFields } from "../explore/EventFields";
import { useExplorer } from "../explore/explorer";
import { term } from "../search/edit";
import { TraceLink } from "../spans/TraceLink";
import { hour, rangeText } from "../time/range";
import { Button } from "../ui/Button";
import { longText, MessageBlock } from "./Message";
import type { LogRow } from "./signal";

export function LogFields({ row, matcher }: { row: LogRow; matcher?: RegExp }) {
  const { update } = useExplorer();

  const showTrace = () => {
    const time = Date.parse(row.time);
    const around = rangeText({ from: time - hour, to: time + hour });
    update({
      q: term("trace_id", row.trace_id),
      ...around,
      sort: "time",
      env: undefined,
      live: undefined,
      view: undefined,
    });
  };
  return (
    <div className="scroll">
      <div className="detail-body">
        {row.message && <MessageBlock text={row.message} matcher={matcher} />}
        <EventFields
          row={row}
          block={longText}
          actions={
            row.trace_id && (
              <>
                <Button icon={ScrollText} onClick={showTrace}>
                  <span className="not-on-phone">Lines of this trace</span>
                </Button>
                <TraceLink row={row} className="button primary" title="Open the trace (t)">
                  <Waypoints /> Open the trace
                </TraceLink>
              </>
            )
          }
        />
      </div>
    </div>
  );
}
