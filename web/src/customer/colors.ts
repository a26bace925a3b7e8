import type { CSSProperties } from "react";

type Color = number[];

const black = [0, 0, 0];
const white = [255, 255, 255];
// The backgrounds in view.css that are hardest to read on.
export const surfaces = { light: "#eef0f4", dark: "#232a35" };
const readable = 4.5; // WCAG's least contrast for text

const parse = (hex: string): Color => [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
const print = (color: Color) => `#${color.map((part) => part.toString(16).padStart(2, "0")).join("")}`;
const linear = (part: number) => (part <= 10 ? part / 255 / 12.92 : ((part / 255 + 0.055) / 1.055) ** 2.4);

function luminance(hex: string) {
  const [red = 0, green = 0, blue = 0] = parse(hex).map(linear);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

export function contrast(a: string, b: string) {
  const ratio = (luminance(a) + 0.05) / (luminance(b) + 0.05);
  return Math.max(ratio, 1 / ratio);
}

/** The nearest shade of a colour that can be read on a surface. */
export function readableOn(surface: string, hex: string): string {
  const goal = luminance(surface) > 0.5 ? black : white;
  for (let share = 0; share < 1; share += 0.02) {
    const shade = print(parse(hex).map((part, at) => Math.round(part + ((goal[at] ?? 0) - part) * share)));
    if (contrast(shade, surface) >= readable) return shade;
  }
  return print(goal);
}

/** Whether a colour could be taken for that of failures. */
export function isReddish(hex: string) {
  const [red = 0, green = 0, blue = 0] = parse(hex);
  const chroma = red - Math.min(green, blue);
  return chroma > 40 && Math.abs(green - blue) < 0.6 * chroma;
}

/** The variables of view.css for a brand's #rrggbb. */
export function brandColors(hex: string) {
  const accent = `light-dark(${readableOn(surfaces.light, hex)}, ${readableOn(surfaces.dark, hex)})`;
  return {
    "--ca-brand": hex,
    "--ca-on-brand": print(contrast(hex, print(white)) >= readable ? white : black),
    "--ca-accent": accent,
    "--ca-events": isReddish(hex) ? "var(--ca-muted)" : accent,
  } as CSSProperties;
}
