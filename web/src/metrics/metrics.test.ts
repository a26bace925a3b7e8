import { expect, test } from "vitest";
import { offsetOf } from "../editor/language";
import { gapAt } from "./gap";
import { describe, matching } from "./metric";
import { queryOf, questionsOf, recipeOf, unitOf } from "./recipes";
import { seriesName, seriesOf, timelineOf } from "./series";
import { tokenise } from "./tokens";

test.each([
  [
    "sum by (a) (rate(x:y[5m]))",
    "function keyword sign field sign sign function sign metric sign literal sign sign sign",
  ],
  ['up{by="#"} # why', "metric sign field sign value sign comment"],
  ["a > bool 1e-3 or $b", "metric sign keyword literal keyword variable"],
])("the tokens of %s", (query, kinds) => {
  expect(tokenise(query).map(({ kind }) => kind)).toEqual(kinds.split(" "));
});

const gapIn = (marked: string) => gapAt(marked.replace("‸", ""), marked.indexOf("‸"));

test.each([
  ["‸", { wants: "term", typed: "" }],
  ["sum(ra‸te)", { wants: "term", typed: "ra", from: 4, to: 8 }],
  ["a / on (b) u‸", { wants: "term", typed: "u" }],
  ["sum(x) b‸", { wants: "keyword", typed: "b" }],
  ["sum b‸", { wants: "keyword" }],
  ["x[‸", { wants: "duration" }],
  ["x offset ‸", { wants: "duration", within: "expression" }],
  ["up{‸", { wants: "label", match: "up" }],
  ['up{a="1", j‸}', { wants: "label", typed: "j", match: 'up{a="1"}' }],
  ['{"a.b", ‸', { wants: "label", match: '{"a.b"}' }],
  ['{a!="1", ‸', { wants: "label", match: undefined }],
  ["sum by (a, ‸) (rate(x[5m]))", { wants: "label", match: "x" }],
  ["sum(x) by (‸) / y", { wants: "label", match: "x" }],
  ["up{job=‸", { wants: "value", label: "job", from: 7, to: 7, match: "up" }],
  ['up{job="a‸pi", b="$v", c="1"}', { label: "job", typed: "a", from: 7, to: 12, match: 'up{c="1"}' }],
  ['rate(up{job="a‸}[5m])', { typed: "a", from: 12, to: 14 }],
  ['up{job=~"api|w‸"}', { typed: "w", from: 13, to: 14, inPattern: true }],
  ['up{job="$se‸"}', { wants: "variable", typed: "$se" }],
])("the gap in %s", (marked, gap) => {
  expect(gapIn(marked)).toMatchObject(gap);
});

test.each(['up{job="api"‸', "x # ra‸", "x > 1‸", 'label_replace(x, "a‸'])("nothing is suggested in %s", (marked) => {
  expect(gapIn(marked)).toBeUndefined();
});

test("a line and a column count characters, not their halves", () => {
  expect(offsetOf("a\n🙂 b", 2, 3)).toBe(5);
});

const about = (type: string) => [{ type, help: `A ${type}` }];
const metadata = {
  took_seconds: about("histogram"),
  native_bytes: about("histogram"),
  gc_seconds: about("summary"),
  thread_count: about("gauge"),
  sent_bytes: about("counter"),
};
const types = {
  took_seconds_bucket: "histogram",
  took_seconds_sum: "counter",
  took_seconds_count: "counter",
  native_bytes: "native histogram",
  gc_seconds: "summary",
  gc_seconds_sum: "counter",
  gc_seconds_count: "counter",
  thread_count: "gauge",
  sent_bytes_total: "counter",
  target_info: "info",
  constructor: "gauge",
  "with.dots": "gauge",
  offset: "gauge",
};
const catalogue = new Map(Object.keys(types).map((name) => [name, describe(name, metadata)]));

test("a metric's type is its sender's, or else what its name suggests", () => {
  expect(Object.fromEntries([...catalogue.values()].map(({ name, type }) => [name, type]))).toEqual(types);
});

test("a filter takes words of names and help, and OpenTelemetry's spelling", () => {
  const names = (filter: string) => matching(catalogue, filter).map(({ name }) => name);
  expect(names("Took.Seconds")).toEqual(["took_seconds_bucket"]);
  expect(names("took count")).toEqual(["took_seconds_count"]);
  expect(names("histogram bytes")).toEqual(["native_bytes"]);
});

test("every query that choices write is read back as choices that write it", () => {
  const narrowing = { where: { job: 'a"b\\', "k8s.pod": "x=y" }, by: ["job", "k8s.pod"] };
  for (const metric of catalogue.values()) {
    for (const query of [{}, narrowing].flatMap((more) => Object.values(questionsOf({ metric, ...more }, 0)))) {
      const recipe = recipeOf(query, catalogue, 0);
      expect(recipe && queryOf(recipe, 0)).toBe(query);
    }
  }
  expect(recipeOf("sum(rate(sent_bytes_total[1m]))", catalogue, 0)).toBeUndefined();
});

test.each([
  ["took_seconds_bucket", "histogram_quantile(0.95, sum by (le) (rate(took_seconds_bucket[1h])))", "seconds"],
  ["native_bytes", "histogram_quantile(0.95, sum(rate(native_bytes[1h])))", "bytes"],
  ["sent_bytes_total", "sum(rate(sent_bytes_total[1h]))", "bytes_per_second"],
  ["with.dots", 'avg({"with.dots"})', "number"],
])("the usual question of %s", (name, query, unit) => {
  const metric = describe(name, metadata);
  expect([queryOf({ metric }, 3_600_000), unitOf({ metric })]).toEqual([query, unit]);
});

test("a chart has a gap where a value is missing or not finite", () => {
  const values: [number, string][] = [
    [20, "1"],
    [30, "NaN"],
    [50, "-Inf"],
    [60, "0"],
  ];
  const series = seriesOf({ resultType: "matrix", result: [{ metric: { __name__: "up", job: "a" }, values }] });
  expect(timelineOf(series, { from: 12_000, to: 65_000 }, 10_000)).toMatchObject({
    times: [10_000, 20_000, 30_000, 40_000, 50_000],
    series: [{ name: 'up{job="a"}', values: [1, null, null, null, 0] }],
  });
  expect(seriesName({ job: "$&" }, "{{ job }}/{{constructor}}")).toBe("$&/");
});
