import { classes, counted } from "../../ui/text";
import type { Frame } from "./event";
import { Fold } from "./Fold";
import { isEmpty, Pairs } from "./Pairs";
import { type Call, callsOf, locationOf, placeOf, runsOf } from "./stack";

// A bundle without a source map is one line of megabytes.
const longestLine = 400;

/** A stack, newest call first. The application's newest frame shows its source without being asked. */
export function Frames({ frames, foldsVendors }: { frames: Frame[]; foldsVendors: boolean }) {
  if (frames.length === 0) return null;
  const calls = callsOf(frames);
  const opened = calls.find(({ frame }) => frame.in_app) ?? calls[0];
  const lines = (listed: Call[]) =>
    listed.map((call) => <FrameLine key={call.depth} call={call} startsOpen={call === opened} />);
  return (
    <div className="frames">
      {runsOf(calls).map(({ depth, isFolded, calls }) =>
        isFolded && foldsVendors ? (
          <Fold key={depth} className="vendor-run" summary={<VendorRun calls={calls} />}>
            {lines(calls)}
          </Fold>
        ) : (
          lines(calls)
        ),
      )}
    </div>
  );
}

function VendorRun({ calls }: { calls: Call[] }) {
  const count = calls.reduce((sum, { times }) => sum + times, 0);
  const places = new Set(calls.map(({ frame }) => placeOf(frame)).filter(Boolean));
  return (
    <>
      <span className="nowrap">{counted(count, "library frame")}</span>
      <span className="ellipsis mono">{[...places].slice(0, 3).join(", ")}</span>
    </>
  );
}

function FrameLine({ call: { frame, times }, startsOpen }: { call: Call; startsOpen: boolean }) {
  const className = classes("call", frame.in_app && "own");
  const summary = (
    <>
      <span className="call-text" title={frame.path}>
        <b>{frame.function || "<unknown>"}</b> <span className="muted">{locationOf(frame)}</span>
      </span>
      {times > 1 && <span className="badge">{times} times</span>}
      {frame.in_app && <span className="badge accent">App</span>}
    </>
  );
  if (!frame.context_line && isEmpty(frame.vars)) {
    return (
      <div className={className}>
        <p className="disclosure">
          <span className="lucide" />
          {summary}
        </p>
      </div>
    );
  }
  return (
    <Fold {...{ className, summary, startsOpen }}>
      <Source frame={frame} />
      <Pairs title="Variables" of={frame.vars} />
    </Fold>
  );
}

function Source({ frame: { pre_context, context_line, post_context, line } }: { frame: Frame }) {
  if (!context_line) return null;
  const lines = [...pre_context, context_line, ...post_context].map((text, index) => ({
    text,
    offset: index - pre_context.length,
  }));
  return (
    <div className="source">
      {lines.map(({ text, offset }) => (
        <p key={offset} aria-current={offset === 0 || undefined}>
          <span>{line > 0 && line + offset}</span>
          <code>{text.length > longestLine ? `${text.slice(0, longestLine)}…` : text}</code>
        </p>
      ))}
    </div>
  );
}
