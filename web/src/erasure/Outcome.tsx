import { Download } from "lucide-react";
import { saveJson } from "../api/client";
import { JobActions } from "../jobs/JobActions";
import type { Reach } from "../jobs/job";
import { Progress } from "../jobs/Progress";
import { useJob } from "../jobs/useJob";
import { Time } from "../time/Moment";
import { Period } from "../time/Period";
import { Button } from "../ui/Button";
import { FactList } from "../ui/FactList";
import { keyOf } from "../ui/text";
import { Effects } from "./Effects";
import { type Erasure, erasable } from "./erasure";

export function targetText({ kind, signal, project }: Erasure): string {
  if (kind === "search") return `A search of ${signalText(signal)}`;
  return kind === "customer" ? "A customer" : `Project ${project}`;
}

export const signalText = (signal?: string) =>
  erasable[keyOf(erasable, signal) ?? "all"].replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase());

/** An erasure's progress, and then its receipt. */
export function Outcome({ erasure, reach }: { erasure: Erasure; reach: Reach }) {
  const { id, kind, receipt } = erasure;
  return (
    <div className="stack job-details">
      <Progress {...erasure} error={erasure.cause} />
      <FactList
        facts={{
          Of: targetText(erasure),
          Covers: kind === "search" && <Period {...erasure} />,
          "Ordered by": erasure.author,
          Ordered: <Time time={erasure.ordered} />,
          Finished: receipt && <Time time={receipt.finished} />,
        }}
      />
      {receipt && <Effects counts={receipt.erased} remains={receipt.remains} isDone />}
      <div className="actions">
        {receipt && (
          <Button icon={Download} onClick={() => saveJson(erasure, `erasure-${id}.json`)}>
            Save the receipt
          </Button>
        )}
        {!receipt && erasure.state !== "cancelled" && <Actions key={erasure.state} reach={reach} id={erasure.job} />}
      </div>
    </div>
  );
}

function Actions({ reach, id }: { reach: Reach; id: number }) {
  const job = useJob(reach, id).data;
  return job && <JobActions job={job} reach={reach} />;
}
