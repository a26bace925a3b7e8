const whole = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const precise = new Intl.NumberFormat("en", {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 3,
  roundingPriority: "morePrecision",
});

export const countText = (count: number) => whole.format(count);

/** 1.23M, for where there is little room. */
export const shortText = (value: number) => compact.format(value);

export const numberText = (value: number | null | undefined) => (value == null ? "–" : precise.format(value));

/** A share that is neither none nor all never reads as one of those. */
export function percentText(share: number): string {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share < 1 && share > 0.999) return ">99.9%";
  return `${Number((share * 100).toFixed(share < 0.1 || share > 0.99 ? 1 : 0))}%`;
}

export function bytesText(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export const counted = (count: number, noun: string) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;

/** What the records of a signal are called. */
export const pluralOf = (signal: string) => ({ llm: "LLM calls", activity: "events" })[signal] ?? signal;

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** The server's errors are clauses; a page shows sentences. One that starts with a name keeps its spelling. */
export function sentence(clause: string): string {
  return (/^[a-z]+ /.test(clause) ? capitalised(clause) : clause) + (/[.?!]$/.test(clause) ? "" : ".");
}

export const classes = (...names: (string | false | undefined)[]) => names.filter(Boolean).join(" ");

/** Text from an address as the name of an option, if it is one. */
export const keyOf = <Options extends object>(options: Options, key = "") =>
  Object.hasOwn(options, key) ? (key as keyof Options) : undefined;
