import { expect, test } from "vitest";
import { contrast, isReddish, readableOn, surfaces } from "./colors";
import { merge } from "./merge";
import { eventsOf } from "./page/stream";

test("any brand colour becomes readable, and one that is stays as it is", () => {
  const steps = ["00", "33", "66", "99", "cc", "ff"];
  for (const color of steps.flatMap((r) => steps.flatMap((g) => steps.map((b) => `#${r}${g}${b}`))))
    for (const surface of Object.values(surfaces))
      expect(contrast(readableOn(surface, color), surface), color).toBeGreaterThanOrEqual(4.5);
  expect(contrast("#767676", "#ffffff")).toBeCloseTo(4.54);
  expect(readableOn(surfaces.light, "#0a6a83")).toBe("#0a6a83");
});

test("a brand's red is kept apart from that of failures", () => {
  const colors = ["#e11d48", "#ff5a1f", "#800000", "#2563eb", "#facc15", "#16a34a", "#7c3aed", "#000000"];
  expect(colors.filter(isReddish)).toEqual(["#e11d48", "#ff5a1f", "#800000"]);
});

test("arrivals join the stored events once, in order of time, and leave no gap", () => {
  const at = (...seconds: number[]) => seconds.map((id) => ({ id, time: new Date(id * 1000).toISOString() }));
  const ids = (hasOlder: boolean) => merge(at(7, 5, 3), at(7, 9, 4, 9, 1), hasOlder).map(({ id }) => id);
  expect(ids(false)).toEqual([9, 7, 5, 4, 3, 1]);
  expect(ids(true)).toEqual([9, 7, 5, 4, 3]);
});

test("a stream may be cut anywhere, and half an event is none", async () => {
  const text = ': connected\nid: a\n\nid: b\nevent: activity\ndata: {"m":"é: \u2028"}\n\nid: c\ndata: {';
  const bytes = [...new TextEncoder().encode(text)].map((byte) => Uint8Array.of(byte));
  const events = [];
  for await (const { id, data } of eventsOf(new Response(ReadableStream.from(bytes)))) events.push([id, data]);
  expect(events).toEqual([
    ["a", undefined],
    ["b", '{"m":"é: \u2028"}'],
  ]);
});
