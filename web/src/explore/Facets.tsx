import { useQuery } from "@tanstack/react-query";
import { Ban, ChartColumn, ChevronRight, Columns3 } from "lucide-react";
import { useState } from "react";
import { readEvents } from "../api/queries";
import { choicesIn, exclude, only, toggle, withChoices } from "../search/edit";
import { joinFields } from "../search/tokens";
import { IconButton } from "../ui/Button";
import { useSettled } from "../ui/hooks";
import { Loaded } from "../ui/States";
import { classes, countText, shortText } from "../ui/text";
import { pathOf, useExplorer } from "./explorer";
import { moreFieldsNote, useFields } from "./FieldPicker";
import { byText } from "./suggestions";

const firstValues = 8;
const mostValues = 100;

/** The fields of the matching events, and the commonest values of each. They load once `ready`. */
export function Facets({ ready }: { ready: boolean }) {
  const { signal, state } = useExplorer();
  const [typed, setTyped] = useState("");
  const fields = useFields(typed.trim(), ready);
  const others = (fields.data?.rows ?? [])
    .filter(({ name }) => name && name !== signal.textField && (typed || !signal.facets.includes(name)))
    .sort((a, b) => Number(a.runaway ?? false) - Number(b.runaway ?? false) || a.name.localeCompare(b.name));

  return (
    <div className="facets">
      <input
        type="search"
        aria-label="Find a field"
        placeholder="Find a field…"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      {!typed && signal.facets.map((name) => <Facet key={name} field={name} ready={ready} startsOpen />)}
      <Loaded query={fields} lines={8}>
        {({ truncated }) => (
          <div>
            {others.map(({ name, count }) => (
              <Facet key={name} field={name} count={state.live ? undefined : count} ready={ready} />
            ))}
            {truncated && <p className="picker-note">{moreFieldsNote}</p>}
            {typed && others.length === 0 && <p className="picker-note">No field has that in its name.</p>}
          </div>
        )}
      </Loaded>
    </div>
  );
}

function Facet({
  field,
  count,
  ready,
  startsOpen = false,
}: {
  field: string;
  count?: number;
  ready: boolean;
  startsOpen?: boolean;
}) {
  const { columns, toggleColumn, update } = useExplorer();
  const [open, setOpen] = useState(startsOpen);
  return (
    <div className="facet">
      <div className="facet-line">
        <button type="button" className="facet-name" aria-expanded={open} title={field} onClick={() => setOpen(!open)}>
          <ChevronRight />
          <span className="ellipsis">{field}</span>
        </button>
        {count !== undefined && <span className="facet-count">{shortText(count)}</span>}
        <span className="facet-tools">
          <IconButton
            icon={ChartColumn}
            label={`Chart by ${field}`}
            className="small"
            onClick={() => update({ view: "chart", by: joinFields([field]) })}
          />
          <IconButton
            icon={Columns3}
            label={`Show ${field} as a column`}
            className="small"
            aria-pressed={columns.includes(field)}
            onClick={() => toggleColumn(field)}
          />
        </span>
      </div>
      {open && <Values field={field} ready={ready} />}
    </div>
  );
}

function Values({ field, ready }: { field: string; ready: boolean }) {
  const { signal, q, select, search, refetchInterval } = useExplorer();
  const [limit, setLimit] = useState(firstValues);
  const [typed, setTyped] = useState("");
  // The field's own choices are left out, so that its other values stay there to be added.
  const params = { ...select(withChoices(q, field, [], [])), field, limit, contains: useSettled(typed) };
  const values = useQuery({ ...readEvents(pathOf(signal, "/values"), params), enabled: ready, refetchInterval });
  const { included, excluded } = choicesIn(q, field);

  return (
    <Loaded query={values} lines={3}>
      {({ rows, truncated }) => (
        <ul className="facet-values" aria-label={`Values of ${field}`}>
          {limit === mostValues && (
            <li>
              <input
                type="search"
                aria-label={`Find a value of ${field}`}
                placeholder="Find a value…"
                value={typed}
                onChange={({ target }) => setTyped(target.value)}
              />
            </li>
          )}
          {byText(rows).map(({ text, count, searchable }) => (
            <li key={text} className={classes("facet-line", excluded.includes(text) && "excluded")}>
              <label className="facet-tick">
                <input
                  type="checkbox"
                  aria-label={text || "empty"}
                  disabled={!searchable}
                  checked={included.includes(text)}
                  onChange={() => search(toggle(q, field, text))}
                />
              </label>
              <button
                type="button"
                className="ellipsis"
                disabled={!searchable}
                title={text}
                onClick={() => search(included.join() === text ? toggle(q, field, text) : only(q, field, text))}
              >
                {text || '""'}
              </button>
              <span className="facet-count" title={countText(count)}>
                {shortText(count)}
              </span>
              {searchable && (
                <span className="facet-tools">
                  <IconButton
                    icon={Ban}
                    label={`Exclude ${text}`}
                    className="small"
                    aria-pressed={excluded.includes(text)}
                    onClick={() => search((excluded.includes(text) ? toggle : exclude)(q, field, text))}
                  />
                </span>
              )}
            </li>
          ))}
          {rows.length === 0 && <li className="facet-more muted">No values</li>}
          {truncated && (
            <li className="facet-more muted">
              {limit === mostValues ? (
                "There are more. Type to find one."
              ) : (
                <button type="button" className="link" onClick={() => setLimit(mostValues)}>
                  Show more
                </button>
              )}
            </li>
          )}
        </ul>
      )}
    </Loaded>
  );
}
