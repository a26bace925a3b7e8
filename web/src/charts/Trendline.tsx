const height = 100;

/** The course of a figure, from zero up, as a decoration beside it. It stretches to whatever room it is given. */
export function Trendline({ values, colour }: { values: (number | null)[]; colour: string }) {
  const points = values.flatMap((value, x) => (value === null ? [] : [{ x, value }]));
  const known = points.map(({ value }) => value);
  const [least, most] = [Math.min(0, ...known), Math.max(0, ...known)];
  const line = points.map(({ x, value }) => `${x} ${height * (1 - (value - least) / (most - least || 1))}`).join("L");
  if (points.length < 2) return null;
  return (
    <svg
      className="trendline"
      viewBox={`0 0 ${values.length - 1} ${height}`}
      preserveAspectRatio="none"
      style={{ color: colour }}
      aria-hidden
    >
      <path d={`M${line}V${height}H${points[0]?.x}z`} />
      <path d={`M${line}`} />
    </svg>
  );
}
