import { noteServerTime } from "../time/clock";
import { parseExactly } from "./json";
import { noteMissing } from "./missing";
import type { components, paths } from "./schema";

const base = "/api/v1";

type Method = "get" | "post" | "put" | "patch" | "delete";
type Routes = { [P in keyof paths as P extends `${typeof base}${infer Rest}` ? Rest : never]: paths[P] };
type Json<T> = { content: { "application/json": T } };
type Declared<T> = [NonNullable<T>] extends [never] ? unknown : NonNullable<T>;

export type Path<M extends Method> = { [P in keyof Routes]: Routes[P][M] extends object ? P : never }[keyof Routes];

/** The parameters of a route's path and query, together. */
export type Params<M extends Method, P extends keyof Routes> = Routes[P][M] extends {
  parameters: { path?: infer InPath; query?: infer InQuery };
}
  ? Declared<InPath> & Declared<InQuery>
  : never;

export type Body<M extends Method, P extends keyof Routes> = Routes[P][M] extends { requestBody: Json<infer B> }
  ? B
  : never;

export type Reply<M extends Method, P extends keyof Routes> = Routes[P][M] extends {
  responses: { 200: Json<infer B> } | { 201: Json<infer B> } | { 202: Json<infer B> };
}
  ? B
  : undefined;

/** One of the rows that a GET lists. */
export type RowOf<P extends Path<"get">> = Reply<"get", P> extends { rows: (infer Row)[] } ? Row : never;

/** A request that failed, in the server's words. Status 0 is a server that was not reached. */
export class Problem extends Error {
  readonly status: number;
  readonly code?: string;
  readonly advice?: string;
  /** The member of the request's body that was refused. */
  readonly field?: string;

  constructor(problem: Partial<components["schemas"]["Problem"]> & { status: number; detail: string }) {
    super(problem.detail);
    this.status = problem.status;
    this.code = problem.code;
    this.advice = problem.advice;
    this.field = problem.field;
  }
}

export function urlOf<P extends Path<"get">>(path: P, params: Params<"get", P>): string {
  return fill(path, params);
}

/** Has the browser save what an address gives. */
export function download(url: string, name = "") {
  const link = document.createElement("a");
  link.download = name;
  link.href = url;
  link.click();
}

export function saveJson(value: unknown, name: string) {
  const url = URL.createObjectURL(new Blob([`${JSON.stringify(value, null, 2)}\n`], { type: "application/json" }));
  download(url, name);
  URL.revokeObjectURL(url);
}

function fill(path: string, params: unknown): string {
  const query = new URLSearchParams();
  let filled = path;
  for (const [name, value] of Object.entries(params ?? {})) {
    if (path.includes(`{${name}}`)) filled = filled.replace(`{${name}}`, encodeURIComponent(value));
    else if (value !== undefined && value !== "") query.set(name, value);
  }
  return base + filled + (query.size > 0 ? `?${query}` : "");
}

/** Fetches, and throws a Problem unless that succeeds. `readRefusal` is for an API whose errors have another shape. */
export async function send(
  url: string,
  request: RequestInit,
  readRefusal?: (response: Response) => Promise<Problem>,
): Promise<Response> {
  const response = await fetch(url, request).catch((cause) => {
    throw request.signal?.aborted ? cause : new Problem({ status: 0, detail: "the server cannot be reached" });
  });
  noteServerTime(response.headers.get("Date"));
  noteMissing(response);
  if (response.ok) return response;
  const type = response.headers.get("Content-Type");
  if (readRefusal && type?.startsWith("application/json")) throw await readRefusal(response);
  const ownWords = type === "application/problem+json";
  const { status } = response;
  throw new Problem(ownWords ? await response.json() : { status, detail: `the server answered with status ${status}` });
}

async function call<T>(url: string, request: RequestInit): Promise<T> {
  const text = await (await send(url, request)).text();
  return text ? parseExactly(text) : (undefined as T);
}

function writer<M extends Method>(method: M) {
  return <P extends Path<M>>(path: P, params: Params<M, P>, body?: Body<M, P>, signal?: AbortSignal) =>
    call<Reply<M, P>>(fill(path, params), {
      method: method.toUpperCase(),
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal,
    });
}

export const api = {
  get: <P extends Path<"get">>(path: P, params: Params<"get", P>, signal?: AbortSignal) =>
    call<Reply<"get", P>>(fill(path, params), { signal }),
  post: writer("post"),
  put: writer("put"),
  patch: writer("patch"),
  delete: writer("delete"),
};
