import { expect, test } from "vitest";
import { type Exception, type Frame, webAddress } from "./event";
import { callsOf, chainText, runsOf } from "./stack";

/** Callers first; a capital is the application's. */
const stack = (names: string) =>
  [...names].map((name) => ({ function: name, filename: `${name}.py`, line: 1, in_app: name < "a" }) as Frame);

const shown = (names: string) =>
  runsOf(callsOf(stack(names)))
    .map(({ calls, isFolded }) => {
      const text = calls.map(({ frame, times }) => frame.function + (times > 1 ? String(times) : "")).join("");
      return isFolded ? `(${text})` : text;
    })
    .join("");

test("vendors' frames are folded around the application's, newest first", () => {
  expect(shown("abCDeFg")).toBe("(g)F(e)DC(ba)");
  expect(shown("abc")).toBe("cba");
  expect(shown("aBBBC")).toBe("CB3(a)");
  expect(shown("")).toBe("");
});

test("a chain reads from what was raised back to its cause", () => {
  const chain = [
    { type: "KeyError", value: "7", frames: stack("Ab") },
    { type: "", value: "no order", frames: [{ function: "", filename: "", module: "", line: 0 }] },
  ] as Exception[];
  expect(chainText(chain)).toBe("no order\n    at ? (?)\nCaused by: KeyError: 7\n    at b (b.py:1)\n    at A (A.py:1)");
});

test("only web addresses become links", () => {
  expect(webAddress("HTTPS://shop.example/a?b=1")).toBe("HTTPS://shop.example/a?b=1");
  for (const text of ["javascript:alert(1)", "data:text/html,x", "//shop.example", "/a", "http://", "http://a b"])
    expect(webAddress(text)).toBeUndefined();
});
