import { classes, keyOf, percentText, sentence } from "../ui/text";
import { isUnderWay } from "./job";
import "./jobs.css";

export const states = {
  waiting: "Waiting",
  running: "Running",
  done: "Done",
  failed: "Failed",
  cancelled: "Cancelled",
};

const looks = { waiting: "", running: "accent", done: "good", failed: "bad", cancelled: "" };

interface Props {
  state: string;
  progress: number;
  step?: string;
  error?: string;
  cancelling?: boolean;
}

/** How far a job has come, and what holds it up or has ended it. */
export function Progress({ progress, step, error, cancelling, ...job }: Props) {
  const state = keyOf(states, job.state) ?? "waiting";
  const goesOn = isUnderWay(job);
  return (
    <div className="gauge job-progress">
      <p>
        <span className={classes("badge", looks[state])}>{goesOn && cancelling ? "Stopping" : states[state]}</span>
        {goesOn && <span className="muted">{step}</span>}
        {state === "running" && <small className="push nowrap">{percentText(progress)}</small>}
      </p>
      {state === "running" && <progress aria-label="Progress" className={error && "caution"} value={progress} />}
      {error && (
        <small className={goesOn ? "held-up" : "ended-by"}>
          {sentence(error)} {goesOn && "It keeps trying."}
        </small>
      )}
    </div>
  );
}
