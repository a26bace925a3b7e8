import { expect, test } from "vitest";
import { areaBetween, condensed, durationTicks, slowestCell } from "./heat";

const heat = {
  times: [0, 60, 120],
  step: 60,
  bounds: [0, 1, 2, 4, 8, 16, 32, 64],
  counts: [
    [0, 1, 2, 0, 0, 5, 0],
    [0, 0, 3, 4, 0, 6, 0],
    [0, 7, 0, 0, 0, 0, 0],
  ],
};

test("condensing keeps every count, between bounds that were given", () => {
  const { bounds, counts } = condensed(heat, 3);
  expect(bounds).toEqual([1, 4, 16, 32]);
  expect(counts).toEqual([
    [3, 0, 5],
    [3, 4, 6],
    [7, 0, 0],
  ]);
  expect(condensed({ ...heat, counts: [[0, 0]] }, 3).bounds).toEqual([]);
});

test("an area is the same from either corner", () => {
  const [one, other] = [
    { column: 0, band: 3 },
    { column: 1, band: 2 },
  ];
  expect(areaBetween(heat, one, other)).toEqual({ from: 0, to: 120, least: 2, under: 8, count: 9 });
  expect(areaBetween(heat, other, one)).toEqual(areaBetween(heat, one, other));
});

test("the keyboard starts at the newest of the slowest cells", () => {
  expect(slowestCell(condensed(heat, 10))).toEqual({ column: 1, band: 4 });
});

test("ticks are round, and stand where their duration falls in its band", () => {
  expect(durationTicks([4, 8, 16, 32, 64])).toEqual([
    { ms: 5, share: 0.25 / 4 },
    { ms: 7, share: 0.75 / 4 },
    { ms: 10, share: 1.25 / 4 },
    { ms: 15, share: 1.875 / 4 },
    { ms: 20, share: 2.25 / 4 },
    { ms: 30, share: 2.875 / 4 },
    { ms: 50, share: 3.5625 / 4 },
  ]);
  expect(durationTicks([8.1, 9.4]).map(({ share }) => share)).toEqual([0, 1]);
});
