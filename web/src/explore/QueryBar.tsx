import { Pause, Play } from "lucide-react";
import { relativeText } from "../time/format";
import { Button } from "../ui/Button";
import { useKeys } from "../ui/hooks";
import { pluralOf } from "../ui/text";
import { useExplorer } from "./explorer";
import { SavedSearches } from "./SavedSearches";
import { SubjectBar } from "./SubjectBar";
import { suggesterOf } from "./suggestions";

const clears = { search: { row: undefined }, time: { focus_from: undefined, focus_to: undefined } };

/** An explorer's bar, which also has saved searches and the live tail. */
export function QueryBar({ placeholder }: { placeholder: string }) {
  const explorer = useExplorer();
  const { state, update, signal } = explorer;
  const toggleLive = () => {
    const upToNow = relativeText(state) ? {} : { from: undefined, to: undefined };
    update(
      state.live ? { live: undefined } : { ...upToNow, live: "1", view: undefined, sort: undefined, row: undefined },
    );
  };
  useKeys({ l: toggleLive });

  return (
    <SubjectBar
      subject={explorer}
      label={`Search ${pluralOf(signal.name)}`}
      placeholder={placeholder}
      suggesterFor={(select) => suggesterOf({ signal, select })}
      clears={clears}
      before={<SavedSearches of={signal.name} state={state} />}
      after={
        <Button icon={state.live ? Pause : Play} aria-pressed={Boolean(state.live)} onClick={toggleLive}>
          <span className="not-on-phone">Live</span>
        </Button>
      }
    />
  );
}
