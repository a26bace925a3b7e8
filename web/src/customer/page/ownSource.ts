import { send } from "../../api/client";
import { parseExactly } from "../../api/json";
import { hasStatus, type Source } from "../source";
import { follow } from "./stream";
import type { Tokens } from "./tokens";

const timeoutMs = 20_000;

/** The customer's own routes. onEnd is called when no valid token is to be had. */
export function ownSource(project: string, tokens: Tokens, onEnd: () => void): Source {
  async function attempt(path: string, request: RequestInit) {
    const token = await tokens.get();
    const headers = { ...request.headers, Authorization: `Bearer ${token}`, "X-Plimsoll-Project": project };
    return send(`/customer/v1/${path}`, { ...request, headers, cache: "no-store" }).catch((error) => {
      if (hasStatus(error, 401)) tokens.forget(token);
      throw error;
    });
  }
  const call = (path: string, request: RequestInit) =>
    attempt(path, request)
      .catch((error) => (hasStatus(error, 401) ? attempt(path, request) : Promise.reject(error)))
      .catch((error) => {
        if (hasStatus(error, 401)) onEnd();
        throw error;
      });
  const write = (method: string, path: string, body?: object) =>
    call(path, {
      method,
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(timeoutMs),
    });

  return {
    key: "own",
    async read(route, query, cancelled) {
      const signal = AbortSignal.any([cancelled, AbortSignal.timeout(timeoutMs)]);
      return parseExactly(await (await call(`${route}?${new URLSearchParams(query)}`, { signal })).text());
    },
    setDebug: (hours) => write("PUT", "debug", { hours }),
    mark: (id, state) => write("POST", `notifications/${id}/${state}`),
    watch: (watcher, signal) => void follow((request) => call("events/stream", request), watcher, signal),
  };
}
