import type { ReactNode } from "react";

/** A titled part of an issue's page. */
export function Part({ title, tools, children }: { title: string; tools?: ReactNode; children: ReactNode }) {
  return (
    <section className="part" aria-label={title}>
      <div className="row wrap part-head">
        <h2>{title}</h2>
        {tools && <div className="row push">{tools}</div>}
      </div>
      {children}
    </section>
  );
}
