import { useEffect, useEffectEvent } from "react";
import { queryClient } from "../api/queries";
import { parseAgo } from "../time/range";

export const intervals = {
  off: "Off",
  "10s": "10 s",
  "30s": "30 s",
  "1m": "1 min",
  "5m": "5 min",
  "15m": "15 min",
  "1h": "1 hour",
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
