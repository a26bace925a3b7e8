const height = 22;

/** The shape of a series, small enough for a table's cell. */
export function Sparkline({ label, values, colour }: { label: string; values: number[]; colour: string }) {
  const most = Math.max(...values);
  const bars = values.map((value, x) =>
    value > 0 ? `M${x + 0.5} ${height}v-${Math.max(2, (height * value) / most)}` : "",
  );
  return (
    <svg
      className="sparkline"
      viewBox={`0 0 ${values.length} ${height}`}
      preserveAspectRatio="none"
      role="img"
      aria-label={label}
    >
      <path d={bars.join("")} strokeWidth={0.75} style={{ stroke: colour }} />
    </svg>
  );
}
