import { useState } from "react";
import { isComposite, valueText } from "../../api/json";
import { counted } from "../../ui/text";
import { webAddress } from "./event";

const [mostCharacters, mostLines] = [600, 10];

/** A sender's text, cut short until the rest is asked for. */
export function Text({ children: text }: { children: string }) {
  const [opened, open] = useState<string>();
  const address = webAddress(text);
  const start = text.slice(0, mostCharacters).split("\n", mostLines).join("\n");
  if (start !== text && opened !== text) {
    return (
      <>
        {start}…{" "}
        <button type="button" className="link" onClick={() => open(text)}>
          Show all {counted(text.length, "character")}
        </button>
      </>
    );
  }
  return address ? (
    <a href={address} target="_blank" rel="noreferrer">
      {text}
    </a>
  ) : (
    text
  );
}

function Value({ value }: { value: unknown }) {
  const text = valueText(value);
  if (typeof value === "string") return <Text>{text || '""'}</Text>;
  if (isComposite(value)) return <Text>{text.length > 60 ? JSON.stringify(value, null, 2) : text}</Text>;
  return <span className="literal">{text}</span>;
}

export const isEmpty = (value: unknown) =>
  value === undefined || value === null || value === "" || (isComposite(value) && Object.keys(value).length === 0);

/** Names and values, of which a name may come twice. */
export function NamedValues({ title, of }: { title?: string; of: { name: string; value: unknown }[] }) {
  if (of.length === 0) return null;
  return (
    <div className="pairs">
      {title && <h3>{title}</h3>}
      <dl>
        {of.map(({ name, value }, place) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: an event never changes
          <div key={place}>
            <dt>{name}</dt>
            <dd>
              <Value value={value} />
            </dd>
          </div>
        ))}
      </dl>
    </div>
  );
}

/** A map as names and values. Anything else is shown as the one value that it is. */
export function Pairs({ title, of }: { title?: string; of: unknown }) {
  if (isEmpty(of)) return null;
  if (isComposite(of) && !Array.isArray(of))
    return <NamedValues title={title} of={Object.entries(of).map(([name, value]) => ({ name, value }))} />;
  return (
    <div className="pairs">
      {title && <h3>{title}</h3>}
      <p>
        <Value value={of} />
      </p>
    </div>
  );
}
