import type { Reply } from "../../api/client";

export type ErrorEvent = Reply<"get", "/projects/{project}/errors/{event_id}">;
export type Exception = ErrorEvent["exceptions"][number];
export type Frame = Exception["frames"][number];

/** The address that some text is, if a link may lead there. */
export function webAddress(text: string): string | undefined {
  return /^https?:\/\/\S+$/i.test(text) && URL.canParse(text) ? text : undefined;
}
