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
  const { queries } = page;
  const [addedAt, setAddedAt] = useState(0);
  const shown = addedAt === queries.length ? [...queries, ""] : queries.length > 0 ? queries : [""];
  const canAdd = shown.every(Boolean) && shown.length < queryKeys.length;
  return (
    <div className="queries">
      {shown.map((query, index) => (
        <div key={queryKeys[index]} className="query-search">
          <Query
            {...{ page, query, index }}
            onSubmit={(text) => {
              setAddedAt(0);
              page.setQuery(index, text);
            }}
          />
          {canAdd && index === shown.length - 1 && (
            <IconButton icon={Plus} label="Add a query" onClick={() => setAddedAt(queries.length)} />
          )}
        </div>
      ))}
    </div>
  );
}

function Query(props: { page: Page; query: string; index: number; onSubmit: (query: string) => void }) {
  const { page, query, index, onSubmit } = props;
  const input = useRef<HTMLTextAreaElement>(null);
  const [draft, setDraft] = useState(query);
  const [refused, setRefused] = useState<{ text: string; fault: Fault }>();
  useEffect(() => setDraft(query), [query]);
  useEffect(() => {
    if (index > 0 && !query) input.current?.focus();
  }, [index, query]);
  useKeys(index === 0 ? { "/": () => input.current?.focus() } : {});

  const submit = async (text: string) => {
    const check = text.trim() && queryClient.fetchQuery({ ...formatQuery(page.project, text), retry: false });
    // If the check cannot be made, the query itself will say why.
    const fault =
      check &&
      (await check.then(
        () => undefined,
        (error) => faultIn(text, error),
      ));
    if (fault) setRefused({ text, fault });
    else onSubmit(text.trim());
  };
  const clear = () => {
    setDraft("");
    onSubmit("");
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
