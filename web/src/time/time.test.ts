import { expect, test, vi } from "vitest";
import { noteServerTime, now } from "./clock";
import { durationText, hour, minute, resolveRange, stepFor, typedAgo, widen } from "./range";

vi.stubGlobal("localStorage", { getItem: () => null });
const { elapsedText, exactTimeText, parseTyped, wallClock } = await import("./format");

const noon = Date.parse("2026-03-04T12:00:00Z");

test("ranges resolve, or are refused", () => {
  expect(resolveRange({}, noon)).toEqual({ from: noon - hour, to: noon });
  expect(resolveRange({ from: "2026-03-04T17:00:00+05:30", to: "now-5m" }, noon)).toEqual({
    from: noon - 30 * minute,
    to: noon - 5 * minute,
  });
  for (const from of ["yesterday", "5", "now", "now-5x", "2026-03-04T11:00", "2027-01-01T00:00:00Z"]) {
    expect(resolveRange({ from }, noon), from).toBeUndefined();
  }
});

test.each([
  ["45m", "now-45m"],
  [" Last 2 Days", "now-2d"],
  ["90 min", "now-90m"],
  ["1 week", "now-1w"],
  ["500ms", "now-500ms"],
  ["3 months", undefined],
  ["0h", undefined],
  ["15", undefined],
])("%j is %s", (typed, want) => expect(typedAgo(typed)).toBe(want));

test("zooming out stops at now", () => {
  expect(widen({ from: noon - hour, to: noon }, noon)).toEqual({ from: noon - 2 * hour, to: noon });
  expect(widen({ from: noon - 4 * hour, to: noon - 2 * hour }, noon)).toEqual({
    from: noon - 5 * hour,
    to: noon - hour,
  });
});

test("steps are round", () => {
  const steps = [3000, hour, 24 * hour].map((length) => durationText(stepFor({ from: 0, to: length }, 110)));
  expect(steps).toEqual(["50ms", "1m", "15m"]);
});

test("times are shown in the chosen zone, to the nanosecond", () => {
  expect(exactTimeText("2026-03-04T23:30:00.000000001Z", "local")).toBe("2026-03-05 05:00:00.000000001 UTC+05:30");
  expect(exactTimeText("2026-03-04T23:30:00Z", "utc")).toBe("2026-03-04 23:30:00 UTC");
  for (const zone of ["local", "utc"]) expect(parseTyped(wallClock(noon, zone), zone)).toBe(noon);
});

test.each([
  " 2026-03-04 17:30 ",
  "2026/03/04 17:30:00,000",
  "2026-03-04t12:00:00z",
  "2026-03-04 7:00 -0500",
  "2026-03-04 07:00:00.000000001 UTC−05:00",
  "1772625600",
  "1772625600000000000",
])("%j is noon in UTC", (typed) => expect(parseTyped(typed, "local")).toBe(noon));

test.each(["03/04/2026", "2026-02-30", "2026-03-04 25:00", "17:30", "12345"])("%j is refused", (typed) =>
  expect(parseTyped(typed, "utc")).toBeNaN(),
);

test("now is the server's when the browser's clock is wrong", () => {
  noteServerTime(new Date(Date.now() + hour).toUTCString());
  expect(now() - Date.now()).toBeGreaterThan(hour - 1000);
  noteServerTime(new Date().toUTCString());
  expect(now() - Date.now()).toBeLessThanOrEqual(0);
});

test("a length of time has three figures, in the unit that suits it", () => {
  const texts = [0, 0.00004, 0.85, 12.54, 999.7, 1200, 90_000, 7_200_000].map(elapsedText);
  expect(texts).toEqual(["0", "40 ns", "850 µs", "12.5 ms", "1 s", "1.2 s", "1.5 min", "2 h"]);
});
