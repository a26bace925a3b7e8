import { expect, test } from "vitest";
import { dominantParts, outline, ticksOf, viewOf } from "./scale";
import { nanosBetween, traceOf, unfolded } from "./trace";

const label = { service: "cart", name: "", kind: "", category: "", operation: "", peer: "" };
const bar = (span_id, depth, start_ns, error = false) => ({
  span_id,
  depth,
  start_ns,
  duration_ns: 10,
  label: 0,
  error,
});
const line = (id, span_id, ns) => ({
  id,
  row: { span_id, time: `2027-01-02T00:00:00.${String(ns).padStart(9, "0")}Z` },
});
const analysis = {
  time: "2027-01-02T00:00:00Z",
  labels: [label],
  rows: [bar("a", 0, 0), bar("b", 1, 10), bar("c", 2, 12, true), bar("d", 1, 30)],
  critical_path: [{ row: 3, part: 0, start_ns: 30, duration_ns: 10 }],
  account: [],
};
const drawn = (entries) => entries.map(({ depth, key }) => ".".repeat(depth) + key.replace("/", "")).join(" ");

test("lines go among their span's children by time, and the rest last", () => {
  const lines = [line("1", "a", 5), line("2", "", 6), line("3", "a", 11), line("4", "b", 20), line("5", "a", 99)];
  const { entries } = traceOf(analysis, lines);
  expect(drawn(entries)).toBe("a .1 .b ..c ..4 .3 .d .5 loose .2");
  expect(drawn(unfolded(entries, new Set(["b/", "loose"])))).toBe("a .1 .b .3 .d .5 loose");
  expect(drawn(entries.filter(({ holdsError }) => holdsError))).toBe("a .b ..c");
  expect(drawn(entries.filter(({ holdsPath }) => holdsPath))).toBe("a .d");
});

test("nine services have nine colours", () => {
  const names = [..."abcdefghi"].map((letter) => letter.repeat(3));
  const labels = names.map((service) => ({ ...label, service }));
  const rows = names.map((id, index) => ({ ...bar(id, 0, 0), label: index }));
  const { colourOf } = traceOf({ ...analysis, labels, rows }, []);
  expect(new Set(names.map((name) => colourOf({ kind: "service", name }))).size).toBe(9);
});

test("times keep their nanoseconds", () => {
  expect(nanosBetween("2027-01-01T23:59:59.999999999Z", "2027-01-02T00:00:00Z")).toBe(1);
  expect(nanosBetween("2027-01-02T00:00:00.5Z", "2027-01-02T00:00:00.0001Z")).toBe(-499_900_000);
});

test("ticks are round and distinct at any zoom", () => {
  const texts = (from, to) => ticksOf({ from, to }, 4).map(({ text }) => text);
  expect(texts(0, 180e6)).toEqual(["0", "50 ms", "100 ms", "150 ms"]);
  expect(texts(5e9 + 10, 5e9 + 400e3)).toEqual(["5.0001 s", "5.0002 s", "5.0003 s"]);
});

test("a zoom that makes no sense shows the whole trace", () => {
  for (const zoom of [undefined, "x", "9-3", "5-5", "2000-3000", `0-${"9".repeat(400)}`])
    expect(viewOf(zoom, 1000)).toEqual({ from: 0, to: 1000 });
  expect(viewOf("10-500", 1000)).toEqual({ from: 10, to: 500 });
});

test("what a screen cannot tell apart is drawn once", () => {
  const view = { from: 0, to: 1e6 };
  const periods = Array.from({ length: 50_000 }, (_, n) => ({ from: n * 10, to: n * 10 + 5 }));
  expect(outline(periods, view)).toEqual({ path: "M0.0 0H501.0V1H0.0Z", density: expect.closeTo(0.5) });
  const path = periods.flatMap(({ from }) => [
    { part: 0, start_ns: from, duration_ns: 3 },
    { part: 1, start_ns: from + 3, duration_ns: 7 },
  ]);
  expect(dominantParts(path, view)).toEqual([{ from: 0, to: 500, part: 1 }]);
});
