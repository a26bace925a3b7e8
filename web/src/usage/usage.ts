import { keepPreviousData } from "@tanstack/react-query";
import type { Reply } from "../api/client";
import { useInAddress } from "../shell/useInAddress";

export type Usage = Reply<"get", "/projects/{project}/usage">;

/** How usage is kept: measuring takes work, and it changes slowly. */
export const measured = { staleTime: 60_000, refetchOnWindowFocus: false, placeholderData: keepPreviousData };

export function useSorting(parameter = "sort") {
  const [by = "-bytes", onChange] = useInAddress(parameter);
  return { by, onChange };
}
