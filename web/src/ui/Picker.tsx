import { Check, type LucideIcon } from "lucide-react";
import { Fragment, type KeyboardEvent, type ReactNode, useId, useState } from "react";
import { useInView } from "./hooks";

export interface Choice {
  label: string;
  /** Tells apart choices with one label. */
  id?: string | number;
  group?: string;
  icon?: LucideIcon;
  detail?: ReactNode;
  chosen?: boolean;
  choose: () => void;
}

interface Props {
  label: string;
  choices: Choice[];
  /** Hears what is typed, for choices that come from the server. */
  onType?: (typed: string) => void;
  /** Follows every choice. */
  onChosen?: () => void;
  loading?: boolean;
  /** For one that takes the place of another in an open popover. */
  autoFocus?: boolean;
  footer?: ReactNode;
}

/** A list to narrow by typing and choose from with the keyboard. */
export function Picker({ label, choices, onType, onChosen, loading, autoFocus, footer }: Props) {
  const id = useId();
  const [typed, setTyped] = useState("");
  const [wanted, setActive] = useState(0);
  const shown = choices.filter((choice) => choice.label.toLowerCase().includes(typed.trim().toLowerCase()));
  const active = Math.max(0, Math.min(wanted, shown.length - 1));
  useInView(id + active);

  const choose = (choice?: Choice) => {
    if (choice) onChosen?.();
    choice?.choose();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "ArrowDown") setActive((active + 1) % Math.max(shown.length, 1));
    else if (event.key === "ArrowUp") setActive((active || shown.length) - 1);
    else if (event.key === "Enter") choose(shown[active]);
    else return;
    event.preventDefault();
  };

  return (
    <div className="picker">
      <input
        role="combobox"
        aria-label={label}
        aria-expanded={shown.length > 0}
        aria-controls={id}
        aria-activedescendant={shown.length > 0 ? id + active : undefined}
        placeholder={`${label}…`}
        // biome-ignore lint/a11y/noAutofocus: the user has just opened it
        autoFocus={autoFocus}
        autoComplete="off"
        spellCheck={false}
        value={typed}
        onKeyDown={onKeyDown}
        onChange={({ target }) => {
          setTyped(target.value);
          setActive(0);
          onType?.(target.value.trim());
        }}
      />
      <div id={id} role="listbox" aria-label={label} hidden={shown.length === 0}>
        {shown.map((choice, index) => (
          <Fragment key={`${choice.group}/${choice.id ?? choice.label}`}>
            {choice.group !== shown[index - 1]?.group && (
              <div className="option-group" aria-hidden>
                {choice.group}
              </div>
            )}
            <button
              id={id + index}
              type="button"
              role="option"
              tabIndex={-1}
              className="option"
              aria-selected={index === active}
              onPointerMove={() => setActive(index)}
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => choose(choice)}
            >
              {choice.icon && <choice.icon />}
              <span className="ellipsis">{choice.label}</span>
              <span className="push muted nowrap">{choice.detail}</span>
              {choice.chosen && <Check aria-label="chosen" />}
            </button>
          </Fragment>
        ))}
      </div>
      {shown.length === 0 && <p className="picker-note">{loading ? "Loading…" : "Nothing matches."}</p>}
      {footer && <div className="picker-note">{footer}</div>}
    </div>
  );
}
