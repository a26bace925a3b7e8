import { useEffect, useEffectEvent } from "react";
import { queryClient } from "../api/queries";
import { parseAgo } from "../time/range";

export const intervals = {
  off: "No refresh",
  "10s": "Every 10 s",
  "30s": "Every 30 s",
  "1m": "Every minute",
  "5m": "Every 5 min",
  "15m": "Every 15 min",
  "1h": "Every hour",
};

export type Interval = keyof typeof intervals;

/** Refreshes at an interval, but not in a hidden tab, and not while panels are still being read: slow ones would never finish. */
export function useRefresh(interval: Interval, refresh: () => void) {
  const tick = useEffectEvent(() => {
    if (!document.hidden && queryClient.isFetching({ queryKey: ["events", "panel"] }) === 0) refresh();
  });
  useEffect(() => {
    const length = parseAgo(`now-${interval}`);
    if (!length) return;
    const onTick = () => tick();
    const timer = setInterval(onTick, length.count * length.unit.ms);
    document.addEventListener("visibilitychange", onTick);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", onTick);
    };
  }, [interval]);
}
