import type { Panel, PanelType } from "./model";

export const columns = 12;
const mostRows = 24;

export const usualSizes: Record<PanelType, { width: number; height: number }> = {
  timeseries: { width: 6, height: 5 },
  number: { width: 3, height: 2 },
  table: { width: 6, height: 5 },
  events: { width: 12, height: 6 },
  text: { width: 12, height: 2 },
};

const identities = new WeakMap<Panel, number>();
let lastIdentity = 0;

/** Tells panels apart while they are moved and changed. A saved dashboard needs only their order. */
export function identityOf(panel: Panel): number {
  if (!identities.has(panel)) identities.set(panel, ++lastIdentity);
  return identities.get(panel) ?? 0;
}

export function replaced(panels: Panel[], index: number, successor: Panel): Panel[] {
  const old = panels[index];
  if (old) identities.set(successor, identityOf(old));
  return panels.toSpliced(index, 1, successor);
}

export function moved<Item>(items: Item[], from: number, to: number): Item[] {
  const item = items[from];
  return item === undefined || to < 0 ? items : items.toSpliced(from, 1).toSpliced(to, 0, item);
}

const clamp = (value: number, least: number, most: number) => Math.min(most, Math.max(least, value));

export function grown(panel: Panel, wider: number, taller: number): Panel {
  const { width = 6, height = 5, type } = panel;
  return {
    ...panel,
    width: clamp(width + wider, 2, columns),
    height: clamp(height + taller, type === "text" ? 1 : 2, mostRows),
  };
}
