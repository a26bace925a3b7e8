import { expect, test } from "vitest";
import { ruleFrom, valuesOf } from "./values";

const share = { agg: "ratio(level:error)" };

test.each([
  [
    { above: " 1e3 ", window: "10 min", for: "1h30m" },
    { above: 1000, window: "10m", for: "1h30m" },
  ],
  [
    { ...share, above: "0.7 %", below: "0" },
    { above: 0.007, below: 0 },
  ],
  [{ kind: "slo", objective: "99.9%" }, { objective: 99.9 }],
  [{ kind: "spend", above: "$20" }, { above: 20 }],
])("what is typed as %j", (typed, rule) => {
  expect(ruleFrom(valuesOf(typed))).toMatchObject(rule);
});

test.each([
  [{ above: "1,500" }, "without a comma"],
  [{ above: "5%" }, "not a plain number"],
  [{ above: "0x10" }, "not a plain number"],
  [{ ...share, above: "5" }, "write 5%"],
])("%j is refused", (typed, cause) => {
  expect(() => ruleFrom(valuesOf(typed))).toThrow(cause);
});

test("a rule leaves out what was typed for another kind", () => {
  const rule = ruleFrom(valuesOf({ kind: "spend", period: "day", window: "5m", agg: "count", below: "x", q: "a" }));
  expect(rule).toMatchObject({ kind: "spend", period: "day", q: "a" });
  expect(["window", "agg", "below"].filter((field) => field in rule)).toEqual([]);
});
