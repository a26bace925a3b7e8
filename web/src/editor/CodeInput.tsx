import {
  type CSSProperties,
  Fragment,
  type KeyboardEvent,
  type ReactNode,
  type RefObject,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { useInView } from "../ui/hooks";
import { classes, sentence } from "../ui/text";
import type { Fault, Language, Token } from "./language";
import { type Completion, useCompletion } from "./useCompletion";
import "./editor.css";

export interface CodeInputProps {
  label: string;
  placeholder?: string;
  value: string;
  language: Language;
  onChange: (text: string) => void;
  onSubmit?: (text: string) => void;
  onBlur?: () => void;
  fault?: Fault;
  /** Its least height. With more than one line, Enter starts another and Ctrl or ⌘ with Enter submits. */
  lines?: number;
  inputRef?: RefObject<HTMLTextAreaElement | null>;
  before?: ReactNode;
  after?: ReactNode;
}

/** A native input that colours and completes its text. */
export function CodeInput({ label, placeholder, value, language, lines = 1, ...props }: CodeInputProps) {
  const id = useId();
  const ownInput = useRef<HTMLTextAreaElement>(null);
  const input = props.inputRef ?? ownInput;
  const completion = useCompletion(input, language);
  const isSuggesting = completion.rows.length > 0;
  const fault = isSuggesting ? undefined : props.fault;
  const isTall = lines > 1;
  const gapStart = isTall && isSuggesting ? completion.gap?.from : undefined;
  const [gapMark, belowGap] = usePlaceBelow(gapStart);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.nativeEvent.isComposing) return;
    if (completion.takeKey(event)) return event.preventDefault();
    if (event.key === "ArrowDown" && !isTall && !value.includes("\n")) completion.open(true);
    if (event.key === "Escape") input.current?.blur();
    if (event.key !== "Enter" || event.shiftKey || (isTall && !event.ctrlKey && !event.metaKey)) return;
    event.preventDefault();
    completion.close();
    props.onSubmit?.(value);
  };

  return (
    <div className={classes("code-input", isTall && "tall", fault && "faulty")}>
      {props.before}
      <div className="code-text">
        <Coloured text={value} tokens={language.tokenise(value)} faultAt={fault?.offset} />
        {gapStart !== undefined && (
          <div aria-hidden className="code-ruler">
            {value.slice(0, gapStart)}
            <span ref={gapMark}>{completion.gap?.typed || " "}</span>
          </div>
        )}
        <textarea
          ref={input}
          rows={lines}
          value={value}
          placeholder={placeholder}
          aria-label={label}
          aria-multiline={isTall}
          aria-invalid={Boolean(fault)}
          aria-autocomplete="list"
          aria-controls={isSuggesting ? id : undefined}
          aria-activedescendant={completion.rows[completion.active] && id + completion.active}
          enterKeyHint={isTall ? "enter" : "search"}
          autoCapitalize="off"
          autoComplete="off"
          autoCorrect="off"
          spellCheck={false}
          onKeyDown={onKeyDown}
          onBlur={() => {
            completion.close();
            props.onBlur?.();
          }}
          onClick={() => (value || isTall ? completion.close() : completion.open(true))}
          onChange={({ target }) => {
            props.onChange(target.value);
            completion.open();
          }}
        />
      </div>
      {props.after}
      {isSuggesting && <Suggestions id={id} place={belowGap} {...completion} />}
      {fault && (
        <p className="code-fault" role="alert">
          {sentence(fault.detail)}
        </p>
      )}
    </div>
  );
}

/** Where the suggestions go to be just below a mark at some offset in the text. */
function usePlaceBelow(offset?: number) {
  const mark = useRef<HTMLElement>(null);
  const [place, setPlace] = useState<CSSProperties>();
  useLayoutEffect(() => {
    const at = mark.current?.getBoundingClientRect();
    const box = mark.current?.closest(".code-input")?.getBoundingClientRect();
    if (offset === undefined || !at || !box) return setPlace(undefined);
    setPlace({ top: at.bottom - box.top + 4, left: `clamp(0px, ${at.left - box.left - 13}px, 100% - var(--width))` });
  }, [offset]);
  return [mark, place] as const;
}

/** The text in colour. The input lies over it, with only its caret and selection showing. */
export function Coloured({ text, tokens, faultAt = -1 }: { text: string; tokens: Token[]; faultAt?: number }) {
  const faulty = tokens.findLast(({ from }) => from <= faultAt);
  return (
    <div aria-hidden>
      {tokens.map((token, index) => (
        <Fragment key={token.from}>
          {text.slice(tokens[index - 1]?.to ?? 0, token.from)}
          <span className={classes(`token-${token.kind}`, token === faulty && "token-fault")}>
            {text.slice(token.from, token.to)}
          </span>
        </Fragment>
      ))}
      {`${text.slice(tokens.at(-1)?.to ?? 0)} `}
    </div>
  );
}

function Suggestions(props: Completion & { id: string; place?: CSSProperties }) {
  const { id, gap, rows, truncated, active, accept } = props;
  useInView(id + active);
  const note = rows[Math.max(active, 0)]?.note;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: this only keeps the focus in the input
    <div className="suggestions floating" style={props.place} onMouseDown={(event) => event.preventDefault()}>
      <p className="option-group row">
        <span className="ellipsis">{gap?.title}</span>
        <kbd className="push not-on-phone">Tab</kbd>
      </p>
      <div id={id} role="listbox" aria-label={gap?.title} tabIndex={0}>
        {rows.map(({ text, detail }, index) => (
          <button
            key={`${text}\n${detail}`}
            id={id + index}
            type="button"
            role="option"
            tabIndex={-1}
            className="option mono"
            aria-selected={index === active}
            onClick={() => accept(index)}
          >
            <span className="ellipsis">{text || '""'}</span>
            <span className="push muted nowrap">{detail}</span>
          </button>
        ))}
      </div>
      {note && <p className="option-group suggestion-note">{note}</p>}
      {truncated && <p className="option-group">There are more. Keep typing to find any of them.</p>}
    </div>
  );
}
