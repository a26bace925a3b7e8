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

/** Each series' values on top of those of the series before it. */
export function stacked(series: Series[]): number[][] {
  let below: number[] = [];
  return series.map(({ values }) => {
    below = values.map((value, index) => (value ?? 0) + (below[index] ?? 0));
    return below;
  });
}
