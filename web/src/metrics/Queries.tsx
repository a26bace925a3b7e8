import { ChartSpline, Plus, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { queryClient } from "../api/queries";
import type { Fault } from "../editor/language";
import { IconButton } from "../ui/Button";
import { useKeys } from "../ui/hooks";
import { PromqlInput } from "./PromqlInput";
import { type Page, queryKeys } from "./page";
import { faultIn, formatQuery } from "./promql";

/** An input for each of the page's queries, which share a chart. */
export function Queries({ page }: { page: Page }) {
  const { inputs } = page;
  const canAdd = inputs.every(Boolean) && inputs.length < queryKeys.length;
  return (
    <div className="queries">
      {inputs.map((query, index) => (
        <div key={queryKeys[index]} className="query-search">
          <Query {...{ page, query, index }} />
          {canAdd && index === inputs.length - 1 && (
            <IconButton icon={Plus} label="Add a query" onClick={page.addInput} />
          )}
        </div>
      ))}
    </div>
  );
}

function Query({ page, query, index }: { page: Page; query: string; index: number }) {
  const input = useRef<HTMLTextAreaElement>(null);
  const [draft, setDraft] = useState(query);
  const [refused, setRefused] = useState<{ text: string; fault: Fault }>();
  useEffect(() => setDraft(query), [query]);
  useEffect(() => {
    if (index > 0 && !query) input.current?.focus();
  }, [index, query]);
  useKeys(index === 0 ? { "/": () => input.current?.focus() } : {});

  const submit = async (text: string) => {
    // If the check cannot be made, the query itself will say why.
    const check = () =>
      queryClient.fetchQuery({ ...formatQuery(page.project, text), retry: false }).then(
        () => undefined,
        (error) => faultIn(text, error),
      );
    const fault = text.trim() ? await check() : undefined;
    if (fault) setRefused({ text, fault });
    else page.setQuery(index, text.trim());
  };
  const clear = () => {
    setDraft("");
    page.setQuery(index, "");
  };
  return (
    <PromqlInput
      label={index === 0 ? "PromQL" : `PromQL ${index + 1}`}
      inputRef={input}
      range={page.range}
      value={draft}
      fault={refused?.text === draft ? refused.fault : undefined}
      onChange={setDraft}
      onSubmit={submit}
      before={<ChartSpline />}
      after={
        draft || index > 0 ? (
          <IconButton icon={X} label={`Remove query ${index + 1}`} className="small" onClick={clear} />
        ) : (
          <kbd>/</kbd>
        )
      }
    />
  );
}
