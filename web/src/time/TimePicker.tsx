import { Check, ChevronDown, Clock } from "lucide-react";
import { useState } from "react";
import { Button } from "../ui/Button";
import { Field, Form } from "../ui/Form";
import { Popover } from "../ui/Popover";
import { Segments } from "../ui/Segments";
import { now } from "./clock";
import { parseTyped, relativeText, spanText, wallClock, zonePreference, zones } from "./format";
import { type Range, type RangeText, rangeText, second, typedAgo } from "./range";
import "./time.css";

const presets = ["5m", "15m", "1h", "4h", "24h", "3d", "7d", "14d", "30d"].map((length) => `now-${length}`);

interface Props {
  value: RangeText;
  /** What the value came to. */
  range: Range;
  onChange: (value: RangeText) => void;
}

export function TimePicker({ value, range, onChange }: Props) {
  const [open, setOpen] = useState(false);
  const zone = zonePreference.use();
  const label = relativeText(value) ?? spanText(range, zone);
  const choose = (chosen: RangeText) => {
    onChange({ to: undefined, ...chosen });
    setOpen(false);
  };

  const trigger = (
    <Button icon={Clock} aria-label={`Time range: ${label}`} className="time-trigger">
      <span className="ellipsis">{label}</span>
      <ChevronDown />
    </Button>
  );
  return (
    <Popover
      label="Time range"
      trigger={trigger}
      open={open}
      onOpenChange={setOpen}
      align="end"
      className="time-picker"
    >
      <div className="time-presets">
        {presets.map((from) => (
          <button key={from} type="button" className="option" onClick={() => choose({ from })}>
            {relativeText({ from })}
            {relativeText({ from }) === label && <Check className="push" />}
          </button>
        ))}
      </div>
      <div className="time-custom stack">
        <Form onSubmit={({ length }) => choose({ from: readLength(length) })} local>
          <Field label="The last" name="length" placeholder="45 minutes, 2d …" required autoComplete="off" />
        </Form>
        <AbsoluteRange key={zone} range={range} onChange={choose} />
        <Segments label="Time zone" value={zone} options={zones} onChange={zonePreference.set} />
      </div>
    </Popover>
  );
}

function readLength(typed = ""): string {
  const from = typedAgo(typed);
  if (!from) throw new Error("give a number and a unit, such as 45m or 2 days");
  return from;
}

function AbsoluteRange({ range, onChange }: Pick<Props, "range" | "onChange">) {
  const zone = zonePreference.use();
  const shown = (ms: number) =>
    wallClock(ms, zone)
      .replace("T", " ")
      .slice(0, range.to - range.from < 10 * second ? 23 : 19);
  const read = (typed: string, was: number) => {
    if (typed === shown(was)) return was; // when the clocks go back, the text alone could mean an hour earlier
    const time = typed.trim() === "" ? now() : parseTyped(typed, zone);
    if (Number.isNaN(time))
      throw new Error(`“${typed}” is not a time; write the year first, as in ${shown(range.from)}`);
    return time;
  };
  const apply = ({ from = "", to = "" }) => {
    const chosen = { from: read(from, range.from), to: read(to, range.to) };
    if (chosen.from >= chosen.to) throw new Error("the start must come before the end");
    onChange({ ...rangeText(chosen), ...(to.trim() === "" && { to: undefined }) });
  };
  return (
    <Form onSubmit={apply} submit="Apply" local>
      <Field label="From" name="from" defaultValue={shown(range.from)} required autoComplete="off" />
      <Field label="To" name="to" defaultValue={shown(range.to)} placeholder="now" autoComplete="off" />
    </Form>
  );
}
