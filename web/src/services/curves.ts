import { box, type Point } from "./layout";

// A backward link runs this far below the middle of the boxes, clear of a forward one between the same two.
const backwardDrop = 14;
const labelSize = { width: 78, height: 13 };

/** A link's path through its stops from left to right, its arrowhead, and the spots where its figures may go. */
export function curveOf({ stops, isBackward, ownsLane }: { stops: Point[]; isBackward: boolean; ownsLane: boolean }) {
  const isBox = (index: number) => index === 0 || index === stops.length - 1;
  const points = stops.map(({ x, y }, index) => ({ x, y: y + (isBackward && isBox(index) ? backwardDrop : 0) }));
  const [first = { x: 0, y: 0 }, second = first] = points;
  const bends = points.slice(1).map(({ x, y }, index) => {
    const before = points[index] ?? first;
    const between = (before.x + box.width + x) / 2;
    return `C${between} ${before.y} ${between} ${y} ${x} ${y}${isBox(index + 1) ? "" : `h${box.width}`}`;
  });
  const [start, last = first] = [`M${first.x + box.width} ${first.y}`, points.at(-1)];
  const onBend = (share: number) => ({
    x: (first.x + box.width + second.x) / 2,
    y: first.y + share * (second.y - first.y),
  });
  const onLane = ownsLane ? [{ x: second.x + labelSize.width / 2, y: second.y }] : [];
  return {
    path: start + bends.join(""),
    arrow: isBackward ? `${start}l7 -4v8z` : `M${last.x} ${last.y}l-7 -4v8z`,
    spots: [...onLane, ...[0.5, 0.65, 0.35, 0.8].map(onBend)],
  };
}

/** Gives each label, in order, the first of its spots that is free. One that finds none is left out. */
export function placeLabels<Label extends { spots: Point[] }>(labels: Label[]) {
  const taken: Point[] = [];
  const isFree = ({ x, y }: Point) =>
    taken.every((other) => Math.abs(other.x - x) >= labelSize.width || Math.abs(other.y - y) >= labelSize.height);
  return labels.flatMap((label) => {
    const spot = label.spots.find(isFree);
    if (spot) taken.push(spot);
    return spot ? [{ ...label, spot }] : [];
  });
}
