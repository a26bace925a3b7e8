import { Bug, ChartColumn, ChartSpline, CircleDollarSign, Flame, Unplug } from "lucide-react";
import type { Rule } from "../rule";

export type Kind = NonNullable<Rule["kind"]>;

export const kinds = {
  threshold: { title: "Search", icon: ChartColumn, lead: "A count or statistic of events crosses a value" },
  promql: { title: "PromQL", icon: ChartSpline, lead: "A query on metrics crosses a value, or returns anything" },
  absence: { title: "Absence", icon: Unplug, lead: "Events that should keep coming have stopped" },
  issue: { title: "Issue", icon: Bug, lead: "An issue is new, or back after it was resolved" },
  spend: { title: "LLM spend", icon: CircleDollarSign, lead: "LLM calls cost more than an amount" },
  slo: { title: "SLO", icon: Flame, lead: "An error budget is being used up too fast" },
} satisfies Record<Kind, unknown>;
