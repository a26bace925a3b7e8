import { now } from "../time/clock";
import { capitalised, counted, countText } from "../ui/text";
import type { Insights } from "./source";

// The page is in English, but writes dates as the viewer's English does.
const locale = navigator.languages.find((language) => /^en(-[A-Z]{2})?$/.test(language)) ?? "en-GB";

function dates(options: Intl.DateTimeFormatOptions) {
  const format = new Intl.DateTimeFormat(locale, options);
  return (time: string) => format.format(new Date(time));
}

const clock = { hour: "numeric", minute: "2-digit" } as const;
const date = { day: "numeric", month: "short" } as const;

export const timeZone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
export const clockText = dates(clock);
export const weekdayText = dates({ weekday: "short" });
export const dateText = dates(date);
export const dayText = dates({ ...date, weekday: "short" });
export const exactText = dates({ dateStyle: "medium", timeStyle: "long" });

/** Such as "yesterday at 3:04 PM". */
export function whenText(time: string): string {
  const midnight = (ms: number) => new Date(ms).setHours(0, 0, 0, 0);
  const daysAhead = Math.round((midnight(Date.parse(time)) - midnight(now())) / 86_400_000);
  return `${["yesterday", "today", "tomorrow"][daysAhead + 1] ?? dateText(time)} at ${clockText(time)}`;
}

export function durationText(ms: number): string {
  const rounded = (value: number) => countText(Number(value.toPrecision(3)));
  if (ms < 1000) return `${rounded(ms)} ms`;
  if (ms < 120_000) return `${rounded(ms / 1000)} s`;
  return ms < 7_200_000 ? `${rounded(ms / 60_000)} min` : `${rounded(ms / 3_600_000)} h`;
}

/** A product's name for a type, such as order_sync, as a label. */
export const typeText = (type: string) => capitalised(type.replaceAll("_", " ")) || "Other";

export const healthTitles = {
  healthy: "Everything is working",
  degraded: "Some events had problems",
  failing: "Events are failing",
  idle: "No recent activity",
};

export function healthSentence({ events, succeeded, failed, warnings }: Insights): string {
  if (events === 0) return "Nothing has happened in the last 24 hours.";
  const period = "In the last 24 hours,";
  const warned = warnings > 0 ? `, and ${countText(warnings)} had a warning` : "";
  if (events === 1 && failed + succeeded === 1) return `${period} your one event ${failed ? "failed" : "succeeded"}.`;
  if (succeeded === events) return `${period} all ${counted(events, "event")} succeeded.`;
  return `${period} ${failed > 0 ? countText(failed) : "none"} of ${counted(events, "event")} failed${warned}.`;
}
