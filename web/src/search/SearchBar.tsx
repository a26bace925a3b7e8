import { useQuery } from "@tanstack/react-query";
import { Search, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { queryClient, readEvents } from "../api/queries";
import { CodeInput } from "../editor/CodeInput";
import { offsetOf } from "../editor/language";
import { IconButton } from "../ui/Button";
import { useKeys, useSettled } from "../ui/hooks";
import { type Suggester, searchLanguage } from "./completion";
import { SyntaxHelp } from "./SyntaxHelp";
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
  const input = useRef<HTMLTextAreaElement>(null);
  const [draft, setDraft] = useState(value);
  useEffect(() => setDraft((draft) => (draft.trim() === value ? draft : value)), [value]);
  useKeys(onType ? {} : { "/": () => input.current?.focus() });

  const isDue = useSettled(draft, checkAfterMs) === draft && draft !== "";
  const fault = useQuery({ ...check(draft), enabled: isDue, placeholderData: undefined }).data?.error;

  const submit = async (text: string) => {
    // If the check cannot be made, the search itself will say why.
    const verdict = await queryClient.fetchQuery({ ...check(text), retry: false }).catch(() => undefined);
    if (!verdict?.error) onSubmit(text.trim());
  };
  const clear = () => {
    setDraft("");
    onSubmit("");
  };

  return (
    <search className="search-bar">
      <CodeInput
        {...{ label, placeholder }}
        inputRef={input}
        value={draft}
        language={searchLanguage(suggester)}
        fault={fault && { detail: fault.detail, offset: offsetOf(draft.replaceAll("\n", " "), 1, fault.position) }}
        onSubmit={submit}
        onChange={(text) => {
          setDraft(text);
          onType?.(text);
        }}
        before={<Search />}
        after={
          <>
            {draft ? (
              <IconButton icon={X} label="Clear the search" className="small" onClick={clear} />
            ) : (
              !onType && <kbd>/</kbd>
            )}
            <SyntaxHelp searched={suggester.searched} />
          </>
        }
      />
    </search>
  );
}
