import { useQuery } from "@tanstack/react-query";
import { read } from "../api/queries";
import { followEvery, paramsIn, pathIn, type Reach, useCatchUpAfter } from "./job";

/** One job, kept current until it ends. */
export function useJob(reach: Reach, id: number) {
  const job = useQuery({
    ...read(`${pathIn(reach)}/{id}`, { ...paramsIn(reach), id }),
    refetchInterval: ({ state }) => followEvery(state.data),
  });
  useCatchUpAfter(job.data && [job.data]);
  return job;
}
