import { CircleAlert, TriangleAlert } from "lucide-react";
import { createElement, type ReactNode } from "react";
import { classes, sentence } from "../ui/text";

interface Props {
  title: string;
  isCritical: boolean;
  aside?: ReactNode;
  summary?: string;
  cause: string;
  remedy: string;
  children?: ReactNode;
}

/** Something that is wrong, with its cause and remedy. */
export function Finding({ title, isCritical, aside, summary, cause, remedy, children }: Props) {
  return (
    <section className={classes("card finding", isCritical && "critical")} aria-label={title}>
      <div className="row wrap">
        {isCritical ? <CircleAlert /> : <TriangleAlert />}
        <h3>{title}</h3>
        <span className={isCritical ? "badge bad" : "badge caution"}>{isCritical ? "Critical" : "Warning"}</span>
        <small className="push">{aside}</small>
      </div>
      {summary && <Prose text={summary} />}
      <dl>
        <dt>Cause</dt>
        <dd>
          <Prose text={cause} />
        </dd>
        <dt>Remedy</dt>
        <dd>
          <Prose text={remedy} />
        </dd>
      </dl>
      {children}
    </section>
  );
}

/** The server's advice, which has commands between backticks. */
export function Prose({ text }: { text: string }) {
  const pieces = sentence(text).split(/`([^`]+)`/);
  return createElement("p", null, ...pieces.map((piece, at) => (at % 2 ? createElement("code", null, piece) : piece)));
}
