import { useNavigate, useSearch } from "@tanstack/react-router";
import { useEffect, useEffectEvent, useState } from "react";
import { useSettled } from "../ui/hooks";

/** Text that filters a list at each key, and that the address follows once the typing pauses. */
export function useFilterInAddress() {
  const [{ find = "" }, navigate] = [useSearch({ strict: false }), useNavigate()];
  const [filter, setFilter] = useState(find);
  const settled = useSettled(filter, 300);
  const write = useEffectEvent((text: string) => {
    if (text !== find) navigate({ to: ".", search: (address) => ({ ...address, find: text }), replace: true });
  });
  // The address also changes by links and the back button.
  const follow = useEffectEvent((text: string) => {
    if (text !== settled) setFilter(text);
  });
  useEffect(() => write(settled), [settled]);
  useEffect(() => follow(find), [find]);
  return [filter, setFilter] as const;
}
