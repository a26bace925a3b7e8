import { useQuery } from "@tanstack/react-query";
import { Problem, type Reply } from "../../api/client";
import { read } from "../../api/queries";
import { useProject } from "../../api/session";
import { now } from "../../time/clock";
import { minute } from "../../time/range";
import { useSettled } from "../../ui/hooks";
import type { CallRow } from "../signal";

export type Call = Reply<"get", "/projects/{project}/llm/calls/{id}">;
export type Body = NonNullable<Call["body"]>;
export type Said = Body["conversation"];
export type Message = Said["input"][number];
export type Part = Message["parts"][number];

const mostRetries = 10;

/** All that is known of a call. Its time makes it quicker to find. */
export function useCall(id: string, time?: string) {
  // One from the live tail is not stored yet.
  const isArriving = (error: Error) =>
    error instanceof Problem && error.status === 404 && now() - Date.parse(time ?? "") < 15 * minute;
  return useQuery({
    ...read("/projects/{project}/llm/calls/{id}", { project: useProject().id, id, time }),
    enabled: useSettled(id, 60) === id, // a held key passes many calls
    retry: (failures, error) => failures < mostRetries && isArriving(error),
    retryDelay: 500,
    refetchOnWindowFocus: false,
  });
}

export const failureText = ({ http_status, error_type, error_message }: CallRow) =>
  [[Number(http_status) >= 400 && http_status, error_type].filter(Boolean).join(" "), error_message]
    .filter(Boolean)
    .join(": ");
