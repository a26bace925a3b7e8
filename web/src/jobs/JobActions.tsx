import { useMutation } from "@tanstack/react-query";
import { api } from "../api/client";
import { afterWrite } from "../api/queries";
import { Button } from "../ui/Button";
import { useFormDialog } from "../ui/Dialog";
import { toast } from "../ui/Toast";
import { sentence } from "../ui/text";
import { type Job, paramsIn, pathIn, type Reach } from "./job";

export function JobActions({ job, reach, look }: { job: Job; reach: Reach; look?: "quiet" }) {
  const act = (verb: "cancel" | "retry") =>
    api.post(`${pathIn(reach)}/{id}/${verb}`, { ...paramsIn(reach), id: job.id });
  const retry = useMutation({
    mutationFn: () => act("retry"),
    onError: ({ message }) => toast(sentence(message)),
    onSettled: afterWrite,
  });
  const [dialog, openDialog] = useFormDialog();
  const stop = job.state === "failed" ? "Give up" : "Stop";
  const askToStop = () =>
    openDialog({
      title: `${stop} job ${job.id}?`,
      submit: stop,
      danger: true,
      children: <p>“{job.title}” ends unfinished, and cannot be resumed. What it has already changed stays so.</p>,
      onSubmit: () => act("cancel"),
    });
  return (
    <>
      {job.can_retry && (
        <Button
          look={look}
          aria-label={`Retry job ${job.id}`}
          aria-busy={retry.isPending}
          onClick={() => retry.mutate()}
        >
          Retry
        </Button>
      )}
      {job.can_cancel && (
        <Button look={look} aria-label={`${stop} job ${job.id}`} onClick={askToStop}>
          {stop}
        </Button>
      )}
      {dialog}
    </>
  );
}
