import { activity } from "../activity/signal";
import type { Signal } from "../explore/explorer";
import { errors } from "../issues/signal";
import { calls } from "../llm/signal";
import { logs } from "../logs/signal";
import { spans } from "../spans/signal";
import type { SignalName } from "./model";

export const signals: Record<SignalName, Signal> = { logs, spans, errors, llm: calls, activity };

export const signalTitles: Record<SignalName, string> = {
  logs: "Logs",
  spans: "Spans",
  errors: "Errors",
  llm: "LLM calls",
  activity: "Activity",
};
