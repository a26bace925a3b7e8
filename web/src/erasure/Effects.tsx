import { countText } from "../ui/text";
import type { Receipt } from "./erasure";
import "./erasure.css";

interface Props {
  counts: Receipt["erased"];
  remains: Receipt["remains"];
  isDone?: boolean;
}

/** What an erasure takes and what it leaves, before it runs and after. */
export function Effects({ counts, remains, isDone }: Props) {
  const [taken, left] = isDone ? ["Erased", "What remains"] : ["To be erased", "What will remain"];
  return (
    <>
      <section className="effects" aria-label={taken}>
        <h3>{taken}</h3>
        <dl>
          {counts.map(({ code, label, count }) => (
            <div key={code} className={count === 0 ? "muted" : undefined}>
              <dt>{label}</dt>
              <dd>{countText(count)}</dd>
            </div>
          ))}
        </dl>
      </section>
      {remains.length > 0 && (
        <section className="effects" aria-label={left}>
          <h3>{left}</h3>
          <ul>
            {remains.map(({ code, text }) => (
              <li key={code + text}>{text}</li>
            ))}
          </ul>
        </section>
      )}
    </>
  );
}
