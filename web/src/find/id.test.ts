import { expect, test } from "vitest";
import { isId, isPastedId } from "./id";

const trace = "4bf92f3577b34da6a3ce929d0e0e4736";

test("the palette tells an id from a search", () => {
  const ids = [
    trace,
    `"${trace}"`,
    `traceparent: 00-${trace}-00f067aa0ba902b7-01`,
    "A0012345",
    "ann@example.com",
    "cus_NffrFeUfNV",
  ];
  expect(ids.filter((typed) => !isPastedId(typed))).toEqual([]);
  expect(["timeout", "500", "status:500", "after 3000 ms", "A001*", `trace_id:${trace}`].filter(isPastedId)).toEqual(
    [],
  );
});

test("a value is an id by its name or by its looks", () => {
  const offered = (fields: Record<string, unknown>) => Object.keys(fields).filter((name) => isId(name, fields[name]));
  const ids = { "user.id": 7, orderId: "abc", "user.name": "ann", ticket: "T-88123", "client.address": "192.0.2.1" };
  expect(offered(ids)).toEqual(Object.keys(ids));
  expect(offered({ paid: true, took: 123456, level: "error", version: "12.4.1", path: "/orders/17" })).toEqual([]);
});
