import type { UseQueryResult } from "@tanstack/react-query";
import { CloudOff, type LucideIcon } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import type { Explanation } from "./source";

export function Card({ title, tools, children }: { title: string; tools?: ReactNode; children: ReactNode }) {
  const id = useId();
  return (
    <section className="ca-card" aria-labelledby={id}>
      <div className="ca-heading">
        <h2 id={id}>{title}</h2>
        {tools}
      </div>
      {children}
    </section>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: [label: string, run: () => void];
  children: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps) {
  return (
    <div className="ca-empty">
      <Icon />
      <strong>{title}</strong>
      <p>{children}</p>
      {action && (
        <button type="button" className="ca-button" onClick={action[1]}>
          {action[0]}
        </button>
      )}
    </div>
  );
}

/** Stands in for an answer that has not come. */
export function Awaited({ query }: { query: Pick<UseQueryResult, "isError"> & { refetch(): unknown } }) {
  if (!query.isError) return <div className="ca-loading" role="status" aria-label="Loading" aria-busy />;
  return (
    <Empty icon={CloudOff} title="This could not be loaded" action={["Try again", () => query.refetch()]}>
      Check your connection. We will also keep trying.
    </Empty>
  );
}

/** Whose fault a failure is, and what to do about it. */
export function Advice({ explanation: { fault, next_step } }: { explanation: Explanation }) {
  return (
    <p className="ca-advice">
      <span className="ca-tag" data-tone={fault === "customer" ? "caution" : "plain"}>
        {fault === "customer" ? "On your side" : "On our side"}
      </span>{" "}
      {next_step}
    </p>
  );
}

/** The start of a long list, and a button for the rest. */
export function useFirstFew<Item>(items: Item[], few: number): [Item[], ReactNode] {
  const [all, setAll] = useState(false);
  const button = items.length > few && (
    <button type="button" className="ca-link" onClick={() => setAll(!all)}>
      {all ? "Show fewer" : `Show ${items.length - few} more`}
    </button>
  );
  return [all ? items : items.slice(0, few), button];
}
