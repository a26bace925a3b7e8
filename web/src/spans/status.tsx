import "./spans.css";

/** From the foot of a bar up, so that errors share a baseline and a spike in them is plain. */
export const statuses = ["error", "ok", "unset"];

export const statusColour = (status: string) => `var(--status-${status})`;

export const Status = ({ status }: { status: string }) => (
  <span className={status === "error" ? "failing" : "muted"}>{status}</span>
);
