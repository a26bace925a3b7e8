export function ShareBar({ part, whole }: { part: number | null; whole?: number | null }) {
  return (
    <span className="share-bar" aria-hidden>
      {Boolean(part && whole) && <span style={{ width: `${Math.min(100, (100 * Number(part)) / Number(whole))}%` }} />}
    </span>
  );
}
