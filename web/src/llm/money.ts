const mostDecimals = 12;

const formats = Array.from(
  { length: mostDecimals - 1 },
  (_, more) => new Intl.NumberFormat("en", { style: "currency", currency: "USD", maximumFractionDigits: 2 + more }),
);

const written = (amount: number, decimals: number) =>
  formats[Math.min(Math.max(decimals, 2), mostDecimals) - 2]?.format(amount) ?? "";

/** Dollars to the cent, or to two figures where that is finer, so that no cost reads as nothing: $0.00061. */
export const dollarsText = (amount: number) => written(amount, amount ? 1 - Math.floor(Math.log10(amount)) : 2);

/** Dollars with every digit that is kept. */
export const exactDollarsText = (amount: number) =>
  written(amount, Math.min(mostDecimals, 14 - Math.floor(Math.log10(amount))));

/** Adds up amounts, of which some may be unknown. The sum is unknown if all are. */
export function sumOf(amounts: (number | null | undefined)[]): number | null {
  const known = amounts.filter((amount) => amount != null);
  return known.length > 0 ? Number(known.reduce((sum, amount) => sum + amount).toFixed(mostDecimals)) : null;
}
