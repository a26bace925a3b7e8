export interface Series {
  name: string;
  /** A CSS colour. */
  colour: string;
  values: (number | null)[];
}

/** Series that have a value for each of the same buckets of time. */
export interface Timeline {
  times: number[];
  step: number;
  series: Series[];
  /** Writes a value that is not a plain number, such as a share or a duration. */
  format?: (value: number) => string;
}

/** Ten colours that stay apart in both themes; charts.css has them. */
export const paletteSize = 10;

export const paletteColour = (index: number) => `var(--series-${index % paletteSize})`;

export const total = (values: (number | null)[]) => values.reduce<number>((sum, value) => sum + (value ?? 0), 0);

/** Each series' values on top of those of the series before it; negative ones go down from zero. A bucket that no series has stays a gap. */
export function stacked(series: Series[]): (number | null)[][] {
  const isGap = series[0]?.values.map((_, index) => series.every(({ values }) => values[index] == null)) ?? [];
  const [up, down] = [isGap.map(() => 0), isGap.map(() => 0)];
  return series.map(({ values }) =>
    values.map((value, index) => {
      const pile = (value ?? 0) < 0 ? down : up;
      pile[index] = (pile[index] ?? 0) + (value ?? 0);
      return isGap[index] ? null : pile[index];
    }),
  );
}
