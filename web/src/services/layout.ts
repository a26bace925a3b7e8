export const box = { width: 184, height: 46 };

const columnGap = 104;
const boxGap = 22;
const laneGap = 16;
const margin = 16;
const sweeps = 8;

export interface Link {
  from: string;
  to: string;
}

export interface Point {
  x: number;
  y: number;
}

/** A place in a column: a node's box, or a lane that links pass through on their way to a further one. */
interface Place extends Point {
  column: number;
  height: number;
  before: Set<Place>;
  after: Set<Place>;
}

/**
 * Lays a graph out in columns, so that links run from left to right wherever no cycle forbids it. Nodes that come
 * first are the likelier to be on the left of their cycle. A point is the middle of a box's left side.
 */
export function layOut<L extends Link>(ids: string[], links: L[]) {
  const columnOf = assignColumns(ids, links);
  const places = new Map<string, Place>();
  const placeAt = (key: string, column: number, height: number) => {
    const x = margin + column * (box.width + columnGap);
    const place = places.get(key) ?? { column, height, x, y: 0, before: new Set(), after: new Set() };
    places.set(key, place);
    return place;
  };
  const boxOf = (id: string) => placeAt(`box ${id}`, columnOf.get(id) ?? 0, box.height);
  const points = new Map<string, Point>(ids.map((id) => [id, boxOf(id)]));

  const routes = links.map((link) => {
    const [from, to] = [boxOf(link.from), boxOf(link.to)];
    const isBackward = from.column > to.column;
    const [left, right] = isBackward ? [to, from] : [from, to];
    // Links to one node share their lanes, which keeps a large map calm.
    const lanes = Array.from({ length: right.column - left.column - 1 }, (_, index) =>
      placeAt(`lane ${index + left.column} ${isBackward} ${link.to}`, left.column + 1 + index, 0),
    );
    const stops = [left, ...lanes, right];
    for (const [index, stop] of stops.slice(1).entries()) {
      stop.before.add(stops[index] ?? left);
      stops[index]?.after.add(stop);
    }
    return { link, isBackward, stops };
  });

  const all = [...places.values()];
  arrange([...Map.groupBy(all, ({ column }) => column)].sort(([a], [b]) => a - b).map(([, column]) => column));
  const top = all.reduce((top, { y, height }) => Math.min(top, y - height / 2), Number.POSITIVE_INFINITY);
  for (const place of all) place.y = Math.round(place.y - top + margin);
  const width = all.reduce((most, { x }) => Math.max(most, x + box.width + margin), 0);
  const height = all.reduce((most, { y, height }) => Math.max(most, y + height / 2 + margin), 0);
  const paths = routes.map(({ stops, ...route }) => ({
    ...route,
    stops: stops as Point[],
    ownsLane: stops.length > 2 && stops[1]?.before.size === 1,
  }));
  return { points, routes: paths, width, height };
}

/** Puts each node to the right of all that lead to it, apart from the links that close a cycle. */
function assignColumns(ids: string[], links: Link[]): Map<string, number> {
  const outgoing = Map.groupBy(links, ({ from }) => from);
  const targets = new Set(links.map(({ to }) => to));
  const [seen, finished] = [new Set<string>(), [] as string[]];
  const visit = (id: string) => {
    if (seen.has(id)) return;
    seen.add(id);
    for (const { to } of outgoing.get(id) ?? []) visit(to);
    finished.push(id);
  };
  for (const id of [...ids.filter((id) => !targets.has(id)), ...ids]) visit(id);

  // In this order only a link that closes a cycle points back.
  const rank = new Map(finished.toReversed().map((id, index) => [id, index]));
  const pairs = links.map(({ from, to }) => ((rank.get(from) ?? 0) < (rank.get(to) ?? 0) ? [from, to] : [to, from]));
  const later = Map.groupBy(pairs, ([left]) => left);
  const columns = new Map(ids.map((id) => [id, 0]));
  const columnOf = (id = "") => columns.get(id) ?? 0;
  for (const id of rank.keys()) {
    for (const [, right = ""] of later.get(id) ?? []) columns.set(right, Math.max(columnOf(right), columnOf(id) + 1));
  }
  // A node that nothing leads to stands next to what it calls.
  for (const id of ids.filter((id) => !targets.has(id) && later.has(id))) {
    columns.set(id, Math.min(...(later.get(id) ?? []).map(([, right]) => columnOf(right))) - 1);
  }
  return columns;
}

/** Moves each place towards the middle of its neighbours, a column at a time, to and fro. */
function arrange(columns: Place[][]) {
  for (const column of columns) spread(column);
  for (let sweep = 0; sweep <= sweeps; sweep++) {
    const isForward = sweep % 2 === 0;
    for (const column of isForward ? columns : columns.toReversed()) {
      for (const place of column) {
        const neighbours = [...(isForward ? place.before : place.after)];
        if (neighbours.length > 0) place.y = neighbours.reduce((sum, { y }) => sum + y, 0) / neighbours.length;
      }
      spread(column.sort((a, b) => a.y - b.y));
    }
  }
}

/** Parts the places of a column that overlap, keeping their order and moving them as little as it can. */
function spread(column: Place[]) {
  const runs: { members: { place: Place; offset: number }[]; shift: number }[] = [];
  let offset = 0;
  for (const [index, place] of column.entries()) {
    const above = column[index - 1];
    if (above) offset += (above.height + place.height) / 2 + (above.height && place.height ? boxGap : laneGap);
    let run = { members: [{ place, offset }], shift: place.y - offset };
    for (let last = runs.at(-1); last && last.shift > run.shift; last = runs.at(-1)) {
      const members = [...last.members, ...run.members];
      run = { members, shift: (last.shift * last.members.length + run.shift * run.members.length) / members.length };
      runs.pop();
    }
    runs.push(run);
  }
  for (const { members, shift } of runs) for (const { place, offset } of members) place.y = shift + offset;
}
