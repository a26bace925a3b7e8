import { dollarsText } from "../llm/money";
import { elapsedText } from "../time/format";
import { bytesText, numberText, percentText, shortText } from "../ui/text";

const plain = (value: number) => (value >= 100_000 ? shortText(value) : numberText(value));

/** Each writes a value that is not negative. */
export const units = {
  number: { title: "Number", write: plain },
  ratio: { title: "Share, from 0 to 1", write: percentText },
  percent: { title: "Percent, from 0 to 100", write: (percent: number) => percentText(percent / 100) },
  ms: { title: "Milliseconds", write: elapsedText },
  seconds: { title: "Seconds", write: (seconds: number) => elapsedText(seconds * 1000) },
  bytes: { title: "Bytes", write: bytesText },
  bytes_per_second: { title: "Bytes a second", write: (rate: number) => `${bytesText(rate)}/s` },
  per_second: { title: "Events a second", write: (rate: number) => `${plain(rate)}/s` },
  usd: { title: "US dollars", write: dollarsText },
};

export type Unit = keyof typeof units;

export const formatOf = (unit: Unit) => (value: number) =>
  Number.isFinite(value) ? (value < 0 ? "−" : "") + units[unit].write(Math.abs(value)) : String(value);

/** The unit that a field's name gives away, as in duration_ms. */
export const unitOfField = (field: string) =>
  (["ms", "seconds", "bytes", "usd"] as const).find((unit) => field.split(/[_.]/).at(-1) === unit);

export function unitOfAggregate(agg = "count"): Unit | undefined {
  if (agg.startsWith("ratio")) return "ratio";
  if (/^(count|distinct)\b/.test(agg)) return undefined;
  return unitOfField(agg.replace(/^[^(]*\("?|"?\)$/g, ""));
}

/** Whether the groups of a statistic add up to the whole, so that they may be stacked. */
export const addsUp = (agg = "count") => /^(count|sum)\b/.test(agg);
