import { useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { eventCaching } from "../api/queries";
import { durationText, stepFor } from "../time/range";
import { usePhone } from "../ui/hooks";
import { percentText } from "../ui/text";
import { pathOf, useExplorer } from "./explorer";
import { isShare, timelineOf } from "./timeline";

/** A statistic of the explorer's events over its range. During a live tail it moves along. */
export function useTimeline(
  stats: { by: string; agg?: string; limit: number },
  describe: Parameters<typeof timelineOf>[2],
  enabled = true,
) {
  const { signal, selection, range, refetchInterval } = useExplorer();
  const step = stepFor(range, usePhone() ? 60 : 110);
  const params = { ...selection, ...stats, step: durationText(step) };
  return useQuery({
    queryKey: ["events", "timeline", signal.name, params],
    async queryFn({ signal: abort }) {
      const { rows, ...notes } = await api.get(pathOf(signal, "/stats"), params, abort);
      return { ...notes, ...timelineOf(rows, step, describe), format: isShare(stats.agg) ? percentText : undefined };
    },
    enabled,
    refetchInterval,
    ...eventCaching,
  });
}
