import { useQuery } from "@tanstack/react-query";
import { Search, X } from "lucide-react";
import { Fragment, type KeyboardEvent, useEffect, useId, useRef, useState } from "react";
import { queryClient, readEvents } from "../api/queries";
import { IconButton } from "../ui/Button";
import { useInView, useKeys, useSettled } from "../ui/hooks";
import { classes, sentence, shortText } from "../ui/text";
import type { Suggester } from "./completion";
import { SyntaxHelp } from "./SyntaxHelp";
import { tokenise } from "./tokens";
import { type Completion, useCompletion } from "./useCompletion";
import "./search.css";

// Long enough that a term is not called wrong while it is still being typed.
const checkAfterMs = 900;

const check = (q: string) => readEvents("/search/check", { q });

interface Props {
  label: string;
  placeholder: string;
  value: string;
  suggester: Suggester;
  /** Hears only of searches that are valid. */
  onSubmit: (search: string) => void;
  /** Hears of every edit. It makes the bar one field of a form, which the / key passes over. */
  onType?: (draft: string) => void;
}

export function SearchBar({ label, placeholder, value, suggester, onSubmit, onType }: Props) {
  const id = useId();
  const input = useRef<HTMLTextAreaElement>(null);
  const [draft, setDraft] = useState(value);
  useEffect(() => setDraft((draft) => (draft.trim() === value ? draft : value)), [value]);
  const completion = useCompletion(input, suggester);
  const isSuggesting = completion.rows.length > 0;
  useKeys(onType ? {} : { "/": () => input.current?.focus() });

  const isDue = useSettled(draft, checkAfterMs) === draft && draft !== "";
  const verdict = useQuery({ ...check(draft), enabled: isDue, placeholderData: undefined }).data;
  const fault = isSuggesting ? undefined : verdict?.error;

  const submit = async (text: string) => {
    completion.close();
    // If the check cannot be made, the search itself will say why.
    const verdict = await queryClient.fetchQuery({ ...check(text), retry: false }).catch(() => undefined);
    if (!verdict?.error) onSubmit(text.trim());
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.nativeEvent.isComposing) return;
    if (completion.takeKey(event)) return event.preventDefault();
    if (event.key === "Escape") input.current?.blur();
    if (event.key !== "Enter") return;
    event.preventDefault();
    submit(draft);
  };
  const clear = () => {
    setDraft("");
    onSubmit("");
  };

  return (
    <search className={classes("search-bar", fault && "faulty")}>
      <Search />
      <div className="search-text">
        <Coloured text={draft} faultAt={fault?.position} />
        <textarea
          ref={input}
          rows={1}
          value={draft}
          placeholder={placeholder}
          aria-label={label}
          aria-multiline={false}
          aria-invalid={Boolean(fault)}
          aria-autocomplete="list"
          aria-controls={isSuggesting ? id : undefined}
          aria-activedescendant={completion.rows[completion.active] && id + completion.active}
          enterKeyHint="search"
          autoCapitalize="off"
          autoComplete="off"
          autoCorrect="off"
          spellCheck={false}
          onKeyDown={onKeyDown}
          onBlur={completion.close}
          onClick={() => (draft ? completion.close() : completion.open(true))}
          onChange={({ target }) => {
            setDraft(target.value);
            onType?.(target.value);
            completion.open();
          }}
        />
      </div>
      {draft ? (
        <IconButton icon={X} label="Clear the search" className="small" onClick={clear} />
      ) : (
        !onType && <kbd>/</kbd>
      )}
      <SyntaxHelp searched={suggester.searched} />
      {isSuggesting && <Suggestions id={id} {...completion} />}
      {fault && (
        <p className="search-fault" role="alert">
          {sentence(fault.detail)}
        </p>
      )}
    </search>
  );
}

/** The text in colour. The input lies over it, with only its caret and selection showing. */
function Coloured({ text, faultAt = 0 }: { text: string; faultAt?: number }) {
  const tokens = tokenise(text);
  const offset = [...text].slice(0, faultAt - 1).join("").length; // the server counts characters, from 1
  const faulty = faultAt > 0 && tokens.findLast(({ from }) => from <= offset);
  return (
    <div aria-hidden>
      {tokens.map((token, index) => (
        <Fragment key={token.from}>
          {text.slice(tokens[index - 1]?.to ?? 0, token.from)}
          <span className={classes(`token-${token.kind}`, token === faulty && "token-fault")}>{token.text}</span>
        </Fragment>
      ))}
      {`${text.slice(tokens.at(-1)?.to ?? 0)} `}
    </div>
  );
}

function Suggestions({ id, gap, rows, truncated, active, accept }: Completion & { id: string }) {
  useInView(id + active);
  const title = gap?.field ? `Values of ${gap.field}` : "Fields";
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: this only keeps the focus in the input
    <div className="suggestions floating" onMouseDown={(event) => event.preventDefault()}>
      <p className="option-group row">
        <span className="ellipsis">{title}</span>
        <kbd className="push not-on-phone">Tab</kbd>
      </p>
      <div id={id} role="listbox" aria-label={title} tabIndex={0}>
        {rows.map(({ text, count }, index) => (
          <button
            key={text}
            id={id + index}
            type="button"
            role="option"
            tabIndex={-1}
            className="option mono"
            aria-selected={index === active}
            onClick={() => accept(index)}
          >
            <span className="ellipsis">{text || '""'}</span>
            <span className="push muted">{count !== undefined && shortText(count)}</span>
          </button>
        ))}
      </div>
      {truncated && <p className="option-group">There are more. Keep typing to find any of them.</p>}
    </div>
  );
}
