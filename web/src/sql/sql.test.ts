import { expect, test, vi } from "vitest";
import { gapAt } from "./language";
import { type SqlResult, timelineOf } from "./result";
import { parametersOf } from "./tokens";

vi.mock("../api/queries", () => ({}));

/** The caret is at the bar. Returns what is wanted there, and the text with the gap marked. */
function gap(marked: string) {
  const text = marked.replace("|", "");
  const found = gapAt(text, marked.indexOf("|"));
  return found && `${found.wants} ${text.slice(0, found.from)}_${text.slice(found.to)}`;
}

test("a suggestion replaces what is being typed, and no more", () => {
  expect(gap("SELECT 1 FROM |")).toBe("view SELECT 1 FROM _");
  expect(gap("SELECT se|rv FROM logs")).toBe("name SELECT _ FROM logs");
  expect(gap("SELECT attributes['ht| FROM logs")).toBe("key SELECT attributes[_ FROM logs");
  expect(gap("SELECT attributes['ht|'], 1")).toBe("key SELECT attributes[_, 1");
  expect(gap("SELECT attributes['| FROM logs WHERE level = 'error'")).toBe(
    "key SELECT attributes[_ FROM logs WHERE level = 'error'",
  );
  expect(gap("WHERE level = 'e|")).toBe("value WHERE level = _");
  expect(gap("WHERE time > {f|")).toBe("parameter WHERE time > _");
  for (const quiet of ["-- lo|", "SELECT 1 AS n|", "SELECT 'te|", "level = 'error'|", "LIMIT 1|0"])
    expect(gap(quiet)).toBeUndefined();
});

test("parameters in strings and comments, and those of the time range, need no value", () => {
  expect(
    parametersOf("SELECT '{a:String}', {b:String}, {c: Array(String)}, {b:String}, {step:UInt32} -- {d:Int8}"),
  ).toEqual([
    { name: "b", isList: false },
    { name: "c", isList: true },
  ]);
});

test("a chart has a line for each group, with gaps where it has no row", () => {
  const at = (minutes: number) => new Date(minutes * 60_000).toISOString();
  const result: SqlResult = {
    columns: [
      { name: "service", type: "String" },
      { name: "at", type: "DateTime('UTC')" },
      { name: "n", type: "Nullable(UInt64)" },
    ],
    rows: [
      ["a", at(4), 1],
      ["b", at(2), 5],
      ["a", at(8), 2],
      ["a", at(6), null],
    ],
    truncated: false,
    elapsed_ms: 1,
  };
  expect(timelineOf(result, { from: 60_000, to: 600_000 })).toMatchObject({
    step: 120_000,
    times: [0, 120_000, 240_000, 360_000, 480_000],
    series: [
      { name: "b", values: [null, 5, null, null, null] },
      { name: "a", values: [null, null, 1, null, 2] },
    ],
  });
  expect(timelineOf({ ...result, columns: result.columns.slice(0, 2) }, { from: 0, to: 1 })).toBeUndefined();
});
