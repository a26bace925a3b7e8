import { expect, test } from "vitest";
import { stacked } from "../charts/series";
import { joined, overlaid } from "./combine";

const line = (name: string, ...values: (number | null)[]) => ({ name, colour: "", values });

test("timelines of other steps and starts keep their values at their own times", () => {
  const { times, series } = overlaid([
    { times: [10, 20, 30], step: 10, series: [line("fine", 1, 2, 3)] },
    { times: [0, 20], step: 20, series: [line("coarse", 5, null)] },
    { times: [], step: 1, series: [] },
  ]);
  expect(times).toEqual([0, 10, 20, 30]);
  expect(series.map(({ values }) => values)).toEqual([
    [null, 1, 2, 3],
    [5, 5, null, null],
  ]);
  expect(overlaid([]).times).toEqual([]);
});

test("a name keeps its colour in another chart, unless that would make two alike", () => {
  const colours = (...names: string[]) =>
    overlaid([{ times: [0], step: 1, series: names.map((name) => line(name, 1)) }]).series.map(({ colour }) => colour);
  const [cart, pay] = colours("cart", "pay");
  expect(colours("pay", "cart")).toEqual([pay, cart]);
  expect(colours("mail")).toEqual([cart]);
  expect(new Set(colours("mail", "cart", "pay")).size).toBe(3);
});

test("a table's columns are joined by their labels, whatever their metric and order", () => {
  const total = (group: Record<string, string>, value: number) => ({ group, name: "", value });
  const rows = joined([
    [total({ __name__: "used", a: "1", b: "2" }, 7), total({ a: "2", b: "1" }, 6)],
    [total({ b: "2", a: "1", __name__: "free" }, 3)],
  ]);
  expect(rows.map(({ values }) => values)).toEqual([
    [7, 3],
    [6, null],
  ]);
});

test("a stack keeps its gaps, and what is negative goes downwards", () => {
  expect(stacked([line("a", 1, null, -1, null), line("b", 2, null, 3, 4), line("c", -1, null, -2, null)])).toEqual([
    [1, null, -1, 0],
    [3, null, 3, 4],
    [-1, null, -3, 4],
  ]);
});
