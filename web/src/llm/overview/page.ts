import { useSearch } from "@tanstack/react-router";
import { useSubject } from "../../explore/subject";
import { durationText, stepFor } from "../../time/range";
import { keyOf } from "../../ui/text";
import { defaultFrom } from "../signal";
import { measures } from "./measures";

export const dimensions = {
  model: "Model",
  provider: "Provider",
  prompt: "Prompt",
  prompt_version: "Prompt version",
  user: "User",
  customer: "Customer",
  conversation: "Conversation",
  service: "Service",
};

export const nounOf = (field: string) => field.replace("_", " ");

type State = Partial<Record<"q" | "env" | "from" | "to" | "show" | "by" | "sort", string>>;

export type Page = ReturnType<typeof usePage>;

/** The state of the overview, all of which is in its address. */
export function usePage() {
  const address: State = useSearch({ strict: false });
  const subject = useSubject<State>({ from: defaultFrom, ...address, ...{ live: undefined } });
  const step = stepFor(subject.range, 60);
  return {
    ...subject,
    show: keyOf(measures, address.show) ?? "spend",
    by: keyOf(dimensions, address.by) ?? "model",
    step,
    overTime: { ...subject.selection, step: durationText(step) },
  };
}
