import { Copy } from "lucide-react";
import { createElement, Fragment, useMemo, useState } from "react";
import { IconButton } from "../ui/Button";
import { copy } from "../ui/Copy";
import { counted } from "../ui/text";
import { ansiSpans, markMatches, type Span, spanLines } from "./spans";
import { lineKinds, runsOf } from "./stack";

// More than the widest screen shows on one line, and than is worth wrapping in a list.
const longestInList = 1000;
// The rest of a message is plain text, since an element for each of its lines and matches would be too many.
const longestStyled = 30_000;
const fewestFolded = 3;

function render(spans: Span[]) {
  const nodes = spans.map(({ text, style, isMatch }) =>
    isMatch || style ? createElement(isMatch ? "mark" : "span", { style }, text) : text,
  );
  return createElement(Fragment, null, ...nodes);
}

const plainText = (spans: Span[]) => spans.map(({ text }) => text).join("");

const renderLines = (lines: Span[][]) =>
  createElement(Fragment, null, ...lines.map((spans) => createElement("p", null, render(spans))));

interface Props {
  text: string;
  /** What to mark in it. */
  matcher?: RegExp;
}

/** A message in a list: only its first lines. */
export function MessageLine({ text, matcher, most = 1 }: Props & { most?: number }) {
  const lines = text.trim().split(/\r?\n/);
  const shown = lines.slice(0, most).join("\n");
  const more = lines.length - most;
  return (
    <>
      {render(markMatches(ansiSpans(shown.slice(0, longestInList)), matcher))}
      {shown.length > longestInList && "…"}
      {more > 0 && <span className="badge more-lines">+{counted(more, "line")}</span>}
    </>
  );
}

/** A whole message. In a stack trace the sender's own frames stand out, and runs of the others are folded. */
export function MessageBlock({ text, matcher }: Props) {
  const [opened, open] = useState<string>();
  const runs = useMemo(() => {
    const lines = spanLines(markMatches(ansiSpans(text.slice(0, longestStyled).trimEnd()), matcher));
    const kinds = lineKinds(lines.map(plainText));
    return runsOf(kinds).map((run) => ({ ...run, lines: lines.slice(run.from, run.to) }));
  }, [text, matcher]);

  return (
    <div className="message">
      {runs.map(({ kind, from, to, lines }) =>
        kind === "library" && to - from >= fewestFolded ? (
          <details key={from} className="library" open={lines.flat().some(({ isMatch }) => isMatch)}>
            <summary>{to - from} lines in libraries</summary>
            {renderLines(lines)}
          </details>
        ) : (
          <div key={from} className={kind}>
            {renderLines(lines)}
          </div>
        ),
      )}
      {opened === text && <p>{plainText(ansiSpans(text.slice(longestStyled)))}</p>}
      {opened !== text && text.length > longestStyled && (
        <button type="button" className="link" onClick={() => open(text)}>
          Show all {counted(text.length, "character")}
        </button>
      )}
      <IconButton icon={Copy} label="Copy the text" className="small" onClick={() => copy(text)} />
    </div>
  );
}

/** A field's value as a block, if it has several lines or is long. */
export const longText = (value: unknown) =>
  typeof value === "string" && /\n|.{500}/.test(value.trim()) && <MessageBlock text={value} />;
