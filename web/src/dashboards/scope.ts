import type { Subject } from "../explore/subject";
import { allOf, term } from "../search/edit";
import { joinFields, splitFields, unquote } from "../search/tokens";
import type { Query } from "../shell/address";
import { durationText, minute, type Range, second } from "../time/range";
import { bindAggregate, bindFields, bindPromql, bindSearch, type Values } from "./binding";
import type { PanelQuery, Variable } from "./model";

/** What a dashboard's reader has chosen, which all of its panels follow. */
export interface Scope {
  project: number;
  range: Range;
  env?: string;
  variables: Variable[];
  values: Values;
  zoom: Subject["zoom"];
}

/** A query with its variables' values in place, or for SQL beside it. */
export type Bound = PanelQuery & { parameters?: Record<string, string | string[]> };

// An address drops what is empty, and a variable's default would come back.
const noValue = "*";

export const addressKey = ({ name }: Variable) => `var-${name}`;

export const addressText = (values: string[]) => joinFields(values) || noValue;

function valuesOf(variable: Variable, text?: string): string[] {
  if (text === undefined) return variable.default ?? [];
  if (text === noValue) return [];
  return (variable.multiple ? splitFields(text) : [text.startsWith('"') ? unquote(text) : text]).filter(Boolean);
}

export function valuesIn(address: Query, variables: Variable[]): Values {
  const chosen = variables.map(
    (variable) => [variable.name, valuesOf(variable, address[addressKey(variable)])] as const,
  );
  return new Map([...chosen, ["env", address.env ? [address.env] : []]]);
}

// OpenTelemetry's SDKs send a sample a minute, and a rate needs two of them whatever the jitter.
const sampleInterval = minute;

const lengthsOf = ({ from, to }: Range, step: number) => ({
  __interval: step,
  __rate_interval: Math.max(step + sampleInterval, 3 * sampleInterval),
  __range: Math.ceil((to - from) / second) * second,
});

export const promqlVariables = ({ values, range }: Scope) => [...values.keys(), ...Object.keys(lengthsOf(range, 0))];

export function bind(query: PanelQuery, scope: Scope, step: number): Bound {
  const { values, variables } = scope;
  if (query.promql) {
    const lengths = Object.entries(lengthsOf(scope.range, step));
    const all = new Map([...values, ...lengths.map(([name, ms]): [string, string[]] => [name, [durationText(ms)]])]);
    return { ...query, promql: bindPromql(query.promql, all) };
  }
  if (query.sql) {
    const own = variables
      .filter(({ name }) => query.sql?.includes(name))
      .map(({ name, multiple }) => [name, multiple ? (values.get(name) ?? []) : (values.get(name)?.[0] ?? "")]);
    return { ...query, parameters: Object.fromEntries(own) };
  }
  return {
    ...query,
    q: bindSearch(query.q ?? "", values),
    agg: bindAggregate(query.agg?.trim() || "count", values),
    by: bindFields(query.by ?? [], values),
  };
}

export const inEnvironment = ({ env }: Pick<Scope, "env">, search = "") =>
  allOf(env && term("environment", env), search);

/** The result of something that the reader's values may make impossible, or why. */
export function attempt<Result>(work: () => Result): Result | Error {
  try {
    return work();
  } catch (cause) {
    if (cause instanceof Error) return cause;
    throw cause;
  }
}
