import { Problem, type Reply } from "../api/client";

export type Route = "session" | "activity" | "insights" | "metrics" | "notifications";

/** A customer's routes and their mirrors for operators answer alike. */
export type Answer<R extends Route> = Reply<"get", `/projects/{project}/customers/{customer}/${R}`>;

export type Session = Answer<"session">;
export type Insights = Answer<"insights">;
export type Metrics = Answer<"metrics">;
export type CustomerEvent = Answer<"activity">["rows"][number];
export type Notification = Answer<"notifications">["rows"][number];
export type Explanation = NonNullable<CustomerEvent["explanation"]>;

export interface Watcher {
  /** missedSome: the stream begins now, not where another stopped. */
  opened(how: { missedSome: boolean; afterFailure: boolean }): void;
  arrived(event: CustomerEvent): void;
  interrupted(): void;
}

/** Where a view gets a customer's activity. What a source cannot do, the view does not offer. */
export interface Source {
  /** Tells its answers from those of other sources. */
  key: string;
  read<R extends Route>(route: R, query: Record<string, string>, signal: AbortSignal): Promise<Answer<R>>;
  setDebug?(hours: number): Promise<unknown>;
  mark?(id: number, state: "seen" | "dismissed"): Promise<unknown>;
  watch?(watcher: Watcher, ended: AbortSignal): void;
}

export const hasStatus = (error: unknown, status: number) => error instanceof Problem && error.status === status;
