import { expect, test } from "vitest";
import { tokenise as tokenisePromql } from "../metrics/tokens";
import { literalOf, tokenise } from "../search/tokens";
import { bindAggregate, bindFields, bindPromql, bindSearch, bindText } from "./binding";
import { addressText, valuesIn } from "./scope";

const values = new Map(
  Object.entries({ one: ["cart"], two: ["a.b", "c d"], none: [], min: ["500"], odd: ['x" OR y:*\\'], also: ["$one"] }),
);

test.each([
  ["service:$one", "service:cart"],
  ["service:$two level:error", 'service:(a.b OR "c d") level:error'],
  ["service:($two OR z)", 'service:((a.b OR "c d") OR z)'],
  ["service:$none level:error", "level:error"],
  ["-service:$none NOT (a:$none) $none", ""],
  ["-service:($none) x", "x"],
  ["(a:$none b) OR c", "( *  b) OR c"],
  ["pod:$two-*", "pod:(a.b-* OR c\\ d-*)"],
  [`pod:\${one}_0`, "pod:cart_0"],
  ["took:>=$min status:[$min TO 599]", "took:>=500 status:[500 TO 599]"],
  ['"user $one left"', '"user cart left"'],
  ['path:~"^$two$"', 'path:(~"^a\\.b$" OR ~"^c d$")'],
  ["note:$odd", 'note:"x\\" OR y:*\\\\"'],
  ["note:$also", 'note:"$one"'],
  ['"$HOME" $5', '"$HOME" $5'],
])("the search %s", (search, bound) => expect(bindSearch(search, values)).toBe(bound));

test.each([
  ['up{job="$one"}', 'up{job="cart"}'],
  ['up{job="$two"}', 'up{job=~"a\\\\.b|c d"}'],
  ['up{job!="x.$two"}', 'up{job!~"x\\\\.a\\\\.b|x\\\\.c d"}'],
  ['up{job=~"$two-.*"}', 'up{job=~"a\\\\.b-.*|c d-.*"}'],
  ['up{job!="$none", a="b"}', 'up{job=~".*", a="b"}'],
  ["up{job='\"$odd', a=`\\$one`}", 'up{job="\\"x\\" OR y:*\\\\", a="\\\\cart"}'],
  ["sum by ($two) (up) > $min", 'sum by ("a.b", "c d") (up) > 500'],
  ["sum by ($none, job) (up)", "sum by ( job) (up)"],
  ['label_replace(up, "a", "$1 $one", "b", "(.*)") # $odd', 'label_replace(up, "a", "$1 cart", "b", "(.*)") # $odd'],
])("the PromQL %s", (query, bound) => expect(bindPromql(query, values)).toBe(bound));

test("a value that cannot be text in its place is refused", () => {
  expect(() => bindSearch("took:>$odd", values)).toThrow("must be a number");
  expect(() => bindPromql("up > $odd", values)).toThrow("a number or a duration");
  expect(() => bindPromql("rate(up[$none])", values)).toThrow("exactly one value");
  expect(() => bindAggregate("p95($two)", values)).toThrow("exactly one value");
});

test("titles, fields and aggregates", () => {
  expect(bindText("$two of $none for $5", values)).toBe("a.b, c d of all for $5");
  expect(bindFields(["$two", "$none", "level"], values)).toEqual(["a.b", "c d", "level"]);
  expect(bindAggregate("ratio(service:$none)", values)).toBe("ratio(*)");
  expect(bindAggregate("sum($odd)", values)).toBe('sum("x\\" OR y:*\\\\")');
});

test("any value comes back as it was from a search, a matcher and the address", () => {
  const pieces = [..."\"\\'`*()[]{}:,|~-$# \n", "OR", " OR ", "$v", "$&", "é", "a", "//"];
  let seed = 9;
  const next = (below: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % below;
  };
  for (let round = 0; round < 500; round++) {
    const value = Array.from({ length: 1 + next(5) }, () => pieces[next(pieces.length)]).join("");
    const [one, several] = [new Map([["v", [value]]]), new Map([["v", [value, "z"]]])];
    expect(tokenise(bindSearch("f:$v g:1", one)).map(literalOf)).toEqual([undefined, value, undefined, "1"]);
    const matched = (chosen: typeof one) => tokenisePromql(bindPromql('{f="$v"}', chosen)).map(({ text }) => text);
    expect(matched(one)).toEqual(["{", "f", "=", JSON.stringify(value), "}"]);
    const pattern = new RegExp(`^(?:${JSON.parse(matched(several)[3] ?? "")})$`, "s");
    expect([value, "z", `${value}z`, ""].map((text) => pattern.test(text))).toEqual([true, true, false, false]);
    for (const multiple of [false, true])
      expect(valuesIn({ "var-v": addressText([value]) }, [{ name: "v", multiple }]).get("v")).toEqual([value]);
  }
});
