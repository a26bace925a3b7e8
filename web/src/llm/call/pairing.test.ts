import { expect, test } from "vitest";
import type { Part } from "./call";
import { pairResults } from "./pairing";

const call = (text: string, key: object): Part => ({ type: "tool_call", text, ...key });
const result = (text: string, key: object): Part => ({ type: "tool_result", text, ...key });

const pairs = (...messages: Part[][]) =>
  [...pairResults(messages.map((parts) => ({ role: "assistant", parts })))].map(([a, b]) => `${a.text}${b.text}`);

test("results find their calls by id, in any order", () => {
  const [one, two] = [
    { id: "1", name: "f" },
    { id: "2", name: "f" },
  ];
  expect(
    pairs([call("a", one), call("b", two)], [result("B", two), result("A", one), result("X", { id: "3" })]),
  ).toEqual(["bB", "aA"]);
});

test("without ids they go by name and order", () => {
  const f = { name: "f" };
  expect(pairs([call("a", f), call("b", f)], [result("A", f)], [result("B", f)])).toEqual(["aA", "bB"]);
});

test("a call that got no result does not take that of a later one with its id", () => {
  const same = { id: "call_0" };
  expect(pairs([call("a", same)], [call("b", same)], [result("B", same)])).toEqual(["bB"]);
});
