import { expect, test } from "vitest";
import { box, layOut } from "./layout";

// Node 20 lacks what every supported browser has.
Map.groupBy ??= (items, keyOf) =>
  [...items].reduce((groups, item, index) => {
    const key = keyOf(item, index);
    return groups.set(key, [...(groups.get(key) ?? []), item]);
  }, new Map());

const linksOf = (text: string) => text.split(" ").map(([from = "", to = ""]) => ({ from, to }));

test("callers stand to the left of what they call", () => {
  const { points, routes } = layOut([..."dcbae"], linksOf("ab bc ac cd ed"));
  const columns = [...Map.groupBy(points, ([, { x }]) => x)].sort(([a], [b]) => a - b);
  expect(columns.map(([, nodes]) => nodes.map(([id]) => id).join(""))).toEqual(["a", "b", "ce", "d"]);
  expect(routes.map(({ stops }) => stops.length)).toEqual([2, 2, 3, 2, 2]);
});

test("only the link that closes a cycle runs backwards", () => {
  const { routes } = layOut([..."abc"], linksOf("ab bc ca"));
  expect(routes.map(({ isBackward }) => isBackward)).toEqual([false, false, true]);
});

test("in a tangle of 100 nodes no two boxes overlap, and no link runs through one", () => {
  const ids = Array.from({ length: 100 }, (_, index) => String(index));
  const links = ids
    .flatMap((from, n) => [7 * n + 1, 13 * n + 5, n >> 1].map((to) => ({ from, to: String(to % 100) })))
    .filter(({ from, to }) => from !== to);
  const { points, routes, width, height } = layOut(ids, links);
  const boxes = [...points.values()];
  const near = ({ x, y }: { x: number; y: number }, distance: number) =>
    boxes.filter((other) => other.x === x && Math.abs(other.y - y) < distance);

  for (const point of boxes) {
    expect(near(point, box.height)).toEqual([point]);
    expect(point.y >= box.height / 2 && point.y < height && point.x + box.width < width).toBe(true);
  }
  expect(routes.flatMap(({ stops }) => stops.slice(1, -1)).flatMap((lane) => near(lane, box.height / 2))).toEqual([]);
});
