import { paletteColour, paletteSize } from "../charts/series";
import { levelColour, levels } from "../logs/levels";

const meanings = new Map([
  ...levels.map((level) => [level, levelColour(level)] as const),
  ["failed", levelColour("error")],
  ["warning", levelColour("warn")],
  ...["ok", "success", "succeeded"].map((name) => [name, paletteColour(3)] as const),
  ["unset", levelColour("debug")],
]);

const remembered = new Map<string, number>();
const mostRemembered = 5000;

/** A colour for each of a chart's names. A name keeps its own from panel to panel and at each refresh, unless another has it here and one is free. */
export function coloursOf(names: string[]): string[] {
  if (names.every((name) => meanings.has(name))) return names.map((name) => meanings.get(name) ?? "");
  if (remembered.size > mostRemembered) remembered.clear();
  const taken = new Set<number>();
  const take = (place?: number) => (place === undefined || taken.has(place) ? undefined : taken.add(place) && place);
  const kept = names.map((name) => take(remembered.get(name)));
  return names.map((name, index) => {
    const free = () => [...Array(paletteSize).keys()].find((place) => !taken.has(place));
    const place = kept[index] ?? take(free()) ?? remembered.get(name) ?? index;
    if (!remembered.has(name)) remembered.set(name, place % paletteSize);
    return paletteColour(place);
  });
}
