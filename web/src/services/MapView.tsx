import { useQuery } from "@tanstack/react-query";
import { Shrink } from "lucide-react";
import { useMemo } from "react";
import type { Reply } from "../api/client";
import { readEvents } from "../api/queries";
import { timeText, zonePreference } from "../time/format";
import { minute } from "../time/range";
import { Button } from "../ui/Button";
import { Loaded, Note } from "../ui/States";
import { type Graph, MapDrawing } from "./MapDrawing";
import { NoRequests } from "./NoRequests";
import { type Page, useFigures } from "./page";

/** Some services, and whatever they call or are called by. */
function around({ nodes, edges }: Graph, services: (string | undefined)[]): Graph {
  const chosen = new Set(
    nodes.filter(({ kind, name }) => kind === "service" && services.includes(name)).map(({ id }) => id),
  );
  const kept = edges.filter(({ from, to }) => chosen.has(from) || chosen.has(to));
  const near = new Set([...chosen, ...kept.flatMap(({ from, to }) => [from, to])]);
  return { nodes: nodes.filter(({ id }) => near.has(id)), edges: kept };
}

/** Which services call which. A search keeps the services that match it, and their neighbours. */
export function MapView({ page }: { page: Page }) {
  const { q, state, selection, update } = page;
  const map = useQuery(readEvents("/projects/{project}/services/map", page.select("")));
  const matches = useFigures({ ...selection, category: "all", limit: 1000, percentiles: false }, { enabled: q !== "" });
  const graph = useMemo(() => {
    if (!map.data || !q) return map.data;
    const services = matches.data?.rows.map(({ group }) => group.service);
    return services && around(map.data, services);
  }, [map.data, matches.data, q]);

  return (
    <Loaded query={{ ...map, data: graph, error: map.error ?? matches.error }} lines={12}>
      {({ nodes, edges }) =>
        nodes.length === 0 ? (
          <NoRequests page={page} search={q} />
        ) : (
          <>
            {map.data && <Caveats {...map.data} />}
            <div className="map-frame">
              {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
              <div className="scroll" tabIndex={0}>
                <MapDrawing nodes={nodes} edges={edges} fits={Boolean(state.fit)} />
              </div>
              <Button
                icon={Shrink}
                aria-pressed={Boolean(state.fit)}
                onClick={() => update({ fit: state.fit ? undefined : "1" }, true)}
              >
                Fit
              </Button>
            </div>
          </>
        )
      }
    </Loaded>
  );
}

function Caveats({ approximate, truncated, spans_from, to }: Reply<"get", "/projects/{project}/services/map">) {
  const zone = zonePreference.use();
  const oldest = Date.parse(spans_from ?? "");
  const caveats = [
    oldest >= Date.parse(to) &&
      "The spans of this time are no longer kept. Links between services are missing unless the caller named the service, and some hosts may be services.",
    oldest < Date.parse(to) &&
      `Spans are kept from ${timeText(oldest, zone, minute)}, so links between services that ended before then are missing.`,
    approximate && "Figures marked ~ are estimated from a sample of the spans, and a rare link may be missing.",
    truncated && "Only the busiest nodes are shown.",
  ].filter(Boolean);
  return caveats.length > 0 && <Note>{caveats.join(" ")}</Note>;
}
