import { expect, test } from "vitest";
import { namesOf } from "./sources";

test("a series without the label that the others have says so", () => {
  const series = [{ labels: { instance: "a" } }, { labels: {} }];
  expect(namesOf(series)).toEqual(["a", "no instance"]);
  expect(namesOf(series, "read")).toEqual(["a · read", "no instance · read"]);
  expect(namesOf([{ labels: {} }], "read")).toEqual(["read"]);
});
