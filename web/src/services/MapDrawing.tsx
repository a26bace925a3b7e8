import { Box, Database, Ellipsis, Globe, ListOrdered } from "lucide-react";
import { useMemo, useState } from "react";
import type { Reply } from "../api/client";
import { classes, percentText } from "../ui/text";
import { curveOf, placeLabels } from "./curves";
import { errorShare, rateText, toneOf } from "./figures";
import { box, layOut } from "./layout";
import { ServiceLink } from "./ServiceLink";
import "./map.css";

export type Graph = Pick<Reply<"get", "/projects/{project}/services/map">, "nodes" | "edges">;
type Node = Graph["nodes"][number];
type Edge = Graph["edges"][number];

const icons = { service: Box, database: Database, queue: ListOrdered, host: Globe, other: Ellipsis };

// With more links than this, only those that fail or are pointed at have their figures written on them.
const mostLabelled = 30;
// Below this the names cannot be read, so the map scrolls unless it is asked to fit.
const smallestScale = 0.72;
const longestName = 22;

const nameOf = ({ kind, name }: Node) => (kind === "other" ? "Other services, hosts" : name || `unnamed ${kind}`);

/** The caller also knows of calls that never arrived. */
const failedShare = (edge: Edge) =>
  Math.max(errorShare(edge), errorShare({ count: edge.calls, errors: edge.failed_calls }));

const figuresText = (rate: number, share: number) => `${rateText(rate)}, ${percentText(share)} errors`;

export function MapDrawing({ nodes, edges, fits }: Graph & { fits: boolean }) {
  const { points, routes, width, height } = useMemo(
    () =>
      layOut(
        nodes.map(({ id }) => id),
        edges,
      ),
    [nodes, edges],
  );
  const [pointedAt, pointAt] = useState<string>();
  const touches = ({ from, to }: Edge) => from === pointedAt || to === pointedAt;
  const near = new Set([pointedAt, ...edges.filter(touches).flatMap(({ from, to }) => [from, to])]);
  const names = new Map(nodes.map((node) => [node.id, nameOf(node)]));
  const counts = new Map(nodes.map(({ id, count, errors }) => [id, `${count} ${errors}`]));
  /** A node's only link has the figures that the node shows. */
  const isRepeated = (edge: Edge) =>
    counts.get(edge.to) === `${edge.count} ${edge.errors}` && failedShare(edge) === errorShare(edge);
  const busiest = Math.max(2, ...edges.map(({ count }) => count));
  const size = fits ? { maxWidth: width, height: "100%" } : { maxWidth: width, minWidth: smallestScale * width };

  const drawn = routes
    .map(({ link: edge, ...route }) => {
      const share = failedShare(edge);
      const className = classes("map-edge", toneOf(share), pointedAt && (touches(edge) ? "lit" : "dim"));
      return { key: `${edge.from}\n${edge.to}`, edge, share, className, ...curveOf(route) };
    })
    .sort((a, b) => Number(Boolean(toneOf(a.share))) - Number(Boolean(toneOf(b.share))));
  const labels = placeLabels(
    drawn
      .filter(({ edge, share }) => (pointedAt ? touches(edge) : edges.length <= mostLabelled || toneOf(share)))
      .filter(({ edge }) => !isRepeated(edge))
      .sort((a, b) => b.share - a.share),
  );
  return (
    // biome-ignore lint/a11y/useSemanticElements: a drawing has no element of its own for a group of links
    <svg className="map" viewBox={`0 0 ${width} ${height}`} style={size} role="group" aria-label="Service map">
      {drawn.map(({ key, edge, share, className, path, arrow }) => {
        const label = `${names.get(edge.from)} to ${names.get(edge.to)}: ${figuresText(edge.rate, share)}`;
        return (
          // biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: a group of paths is not interactive
          <g key={key} className={className} role="img" aria-label={label}>
            <title>{label}</title>
            <path d={path} strokeWidth={1 + 2 * Math.sqrt(edge.count / busiest)} />
            <path className="arrow" d={arrow} />
          </g>
        );
      })}
      {labels.map(({ key, edge, share, spot }) => (
        <text key={key} className="map-label" {...spot} aria-hidden>
          {edge.approximate && "~"}
          {rateText(edge.rate)}
          {share > 0 && <tspan className={toneOf(share)}> {percentText(share)}</tspan>}
        </text>
      ))}
      {nodes.map((node) => {
        const { x = 0, y = 0 } = points.get(node.id) ?? {};
        const [point, leave] = [() => pointAt(node.id), () => pointAt(undefined)];
        return (
          <g
            key={node.id}
            className={classes("map-node", node.kind, pointedAt && !near.has(node.id) && "dim")}
            transform={`translate(${x} ${y - box.height / 2})`}
            {...{ onPointerEnter: point, onFocus: point, onPointerLeave: leave, onBlur: leave }}
          >
            <NodeBox node={node} />
          </g>
        );
      })}
    </svg>
  );
}

function NodeBox({ node }: { node: Node }) {
  const [name, share, Icon] = [nameOf(node), errorShare(node), icons[node.kind]];
  const label = `${name}, ${node.kind}: ${figuresText(node.rate, share)}`;
  const letters = [...name];
  const content = (
    <>
      <title>{label}</title>
      <rect {...box} rx={node.kind === "service" ? 7 : 16} className={toneOf(share)} />
      <Icon x={10} y={15} size={16} />
      <text x={34} y={19} className="map-name">
        {letters.length > longestName ? `${letters.slice(0, longestName - 1).join("")}…` : name}
      </text>
      <text x={34} y={35}>
        {node.count > 0 ? rateText(node.rate) : "no requests"}
        {share > 0 && <tspan className={toneOf(share)}> · {percentText(share)} errors</tspan>}
      </text>
    </>
  );
  return node.kind === "service" ? (
    <ServiceLink service={node.name} aria-label={label}>
      {content}
    </ServiceLink>
  ) : (
    // biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: a group of shapes is not interactive
    <g role="img" aria-label={label}>
      {content}
    </g>
  );
}
