import { useQuery } from "@tanstack/react-query";
import { ChevronDown, Layers, RefreshCw, ZoomOut } from "lucide-react";
import { type ReactNode, useState } from "react";
import { eventCaching } from "../api/queries";
import type { Suggester } from "../search/completion";
import { SearchBar } from "../search/SearchBar";
import { now } from "../time/clock";
import { type Range, type RangeText, widen } from "../time/range";
import { TimePicker } from "../time/TimePicker";
import { Button, IconButton } from "../ui/Button";
import { useKeys, useSettled } from "../ui/hooks";
import { Picker } from "../ui/Picker";
import { Popover } from "../ui/Popover";
import { Note } from "../ui/States";
import { sentence, shortText } from "../ui/text";
import type { Subject } from "./subject";
import "./explorer.css";

interface Props {
  subject: Subject;
  label: string;
  placeholder: string;
  suggesterFor: (select: Subject["select"]) => Suggester;
  /** The parts of the address that lose their meaning when the search changes, and when the time does. */
  clears: { search: object; time: object };
  before?: ReactNode;
  after?: ReactNode;
}

/** Chooses which events a page is about: the search, the environment and the time. */
export function SubjectBar({ subject, label, placeholder, suggesterFor, clears, before, after }: Props) {
  const { refresh, q } = subject;
  return (
    <div className="query-bar">
      <div className="query-search">
        {before}
        <SearchBar
          label={label}
          placeholder={placeholder}
          value={q}
          suggester={suggesterFor(subject.select)}
          onSubmit={(search) => (search === q ? refresh() : subject.search(search, clears.search))}
        />
      </div>
      <ScopeControls {...{ subject, suggesterFor, clears, after }} />
    </div>
  );
}

type ScopeProps = Pick<Props, "subject" | "suggesterFor" | "after"> & Partial<Pick<Props, "clears">>;

/** The environment and the time, for a bar that has its own search. */
export function ScopeControls({ subject, suggesterFor, clears, after }: ScopeProps) {
  const { state, update } = subject;
  return (
    <div className="row">
      <EnvironmentPicker subject={subject} suggester={suggesterFor(() => ({ ...subject.selection, q: "" }))} />
      <TimeControls
        {...subject}
        onChange={(chosen) => update({ ...chosen, live: chosen.to ? undefined : state.live, ...clears?.time })}
      />
      {after}
    </div>
  );
}

type TimeProps = Pick<Subject, "range" | "refresh"> & {
  goTo: (chosen: Range) => void;
  state: RangeText;
  onChange: (chosen: RangeText) => void;
};

/** The time picker with its buttons and their keys. */
export function TimeControls({ state, range, refresh, goTo, onChange }: TimeProps) {
  const zoomOut = () => goTo(widen(range, now()));
  useKeys({ r: refresh, z: zoomOut });
  return (
    <>
      <TimePicker
        value={state}
        range={range}
        onChange={(chosen) => {
          onChange(chosen);
          if (chosen.from === state.from && chosen.to === state.to) refresh();
        }}
      />
      <IconButton icon={ZoomOut} label="Zoom out" className="push" onClick={zoomOut} />
      <IconButton icon={RefreshCw} label="Refresh" onClick={refresh} />
    </>
  );
}

export const UnreadableRange = () => (
  <Note>The address has a time range that cannot be read, so this is the last hour.</Note>
);

const everyEnvironment = "All environments";

function EnvironmentPicker({ subject: { state, update }, suggester }: { subject: Subject; suggester: Suggester }) {
  const [open, setOpen] = useState(false);
  const [typed, setTyped] = useState("");
  const contains = useSettled(typed);
  const { data, error } = useQuery({
    queryKey: ["events", "environments", suggester.key, contains],
    queryFn: () => suggester.values("environment", contains, ""),
    retry: false, // the suggester has retried
    enabled: open,
    ...eventCaching,
  });
  const choice = (env?: string, detail?: string) => ({
    label: env ?? everyEnvironment,
    id: env ?? "",
    detail,
    chosen: env === state.env,
    choose: () => update({ env }),
  });
  const choices = [
    choice(),
    ...(data?.rows ?? []).flatMap(({ text, count = 0 }) => (text ? choice(text, shortText(count)) : [])),
  ];
  const show = (shown: boolean) => {
    setOpen(shown);
    setTyped("");
  };

  const trigger = (
    <Button icon={Layers} aria-label={`Environment: ${state.env ?? everyEnvironment}`} className="environment">
      <span className={state.env ? "ellipsis" : "not-on-phone"}>{state.env ?? everyEnvironment}</span>
      <ChevronDown className="not-on-phone" />
    </Button>
  );
  return (
    <Popover label="Environment" trigger={trigger} open={open} onOpenChange={show}>
      <Picker
        label="Find an environment"
        choices={choices}
        onType={setTyped}
        onChosen={() => show(false)}
        footer={error && sentence(error.message)}
      />
    </Popover>
  );
}
