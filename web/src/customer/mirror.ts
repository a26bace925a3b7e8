import { api } from "../api/client";
import type { Answer, Route, Source } from "./source";

interface Subject {
  project: number;
  customer: string;
  environment?: string;
  maySetDebug?: boolean;
}

const base = "/projects/{project}/customers/{customer}";

/** What a customer sees, for an operator, who leaves their notifications as they are. */
export function mirrorSource({ maySetDebug, ...who }: Subject): Source {
  return {
    key: JSON.stringify([who.project, who.customer, who.environment ?? ""]),
    read: <R extends Route>(route: R, query: object, signal: AbortSignal) =>
      api.get(`${base}/${route as Route}`, { ...who, ...query }, signal) as Promise<Answer<R>>,
    setDebug: maySetDebug ? (hours) => api.put(`${base}/debug`, who, { hours }) : undefined,
  };
}
