import { expect, test } from "vitest";
import { dollarsText, exactDollarsText, sumOf } from "./money";

test.each([
  [0, "$0.00", "$0.00"],
  [0.0006075, "$0.00061", "$0.0006075"],
  [0.05, "$0.05", "$0.05"],
  [0.0999, "$0.10", "$0.0999"],
  [1e-12, "$0.000000000001", "$0.000000000001"],
  [1234.5, "$1,234.50", "$1,234.50"],
  [8_000_000.1, "$8,000,000.10", "$8,000,000.10"],
])("%d dollars", (amount, short, exact) => {
  expect([dollarsText(amount), exactDollarsText(amount)]).toEqual([short, exact]);
});

test("a sum is unknown only if every amount is", () => {
  expect([sumOf([0.1, null, 0.2]), sumOf([null, undefined]), sumOf([0])]).toEqual([0.3, null, 0]);
});
