import { Link } from "@tanstack/react-router";
import { TriangleAlert } from "lucide-react";
import { allOf, only } from "../../search/edit";
import { counted } from "../../ui/text";
import { PriceLink, useTargets } from "../links";
import { useFigures } from "./figures";
import type { Page } from "./page";

const [unpriced, shownModels] = ["pricing:unpriced", 3];

/** The models whose calls the spend leaves out. */
export function Unpriced({ page }: { page: Page }) {
  const targets = useTargets();
  const q = allOf(page.q, unpriced);
  const models = useFigures({ ...page.select(q), by: "model" }, { timed: false }).data?.rows ?? [];
  const mostUsed = models.toSorted((a, b) => b.count - a.count).slice(0, shownModels);
  return (
    <section className="note caution" aria-label="Unpriced calls">
      <TriangleAlert />
      <div>
        {mostUsed.length === 0 && <p>The spend leaves out the calls of models that have no price.</p>}
        {mostUsed.map(({ name, count }) => (
          <p key={name}>
            The spend leaves out <Link {...targets.calls({ q: only(q, "model", name) })}>{counted(count, "call")}</Link>{" "}
            {name ? (
              <>
                of <b>{name}</b>, which had no price. <PriceLink model={name} />
              </>
            ) : (
              "that named no model."
            )}
          </p>
        ))}
        {models.length > shownModels && (
          <p>
            <Link {...targets.overview({ q, by: "model", show: "calls" })}>All unpriced models</Link>
          </p>
        )}
      </div>
    </section>
  );
}
