import { parseExactly } from "../../api/json";
import { hasStatus, type Watcher } from "../source";

const silenceMs = 45_000; // three heartbeats
const firstPauseMs = 500;
const longestPauseMs = 30_000;
const steadyMs = 2000; // a stream that ends sooner is no reason to stop backing off

/** The fields of each whole server-sent event. EventSource is no use here, since it cannot send a token in a header. */
export async function* eventsOf(response: Response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader?.read(); chunk?.value !== undefined; chunk = await reader?.read()) {
    const blocks = (unfinished + chunk.value).split("\n\n");
    unfinished = blocks.pop() ?? "";
    for (const block of blocks) {
      const fields = block.split("\n").map((line) => /^(\w+): (.*)$/s.exec(line)?.slice(1) ?? []);
      yield Object.fromEntries(fields) as { id?: string; event?: string; data?: string };
    }
  }
}

/** Resolves after ms, or as soon as the network or the tab comes back. */
function pause(ms: number) {
  const over = new AbortController();
  const signal = AbortSignal.any([over.signal, AbortSignal.timeout(ms)]);
  addEventListener("online", () => over.abort(), { signal });
  document.addEventListener("visibilitychange", () => over.abort(), { signal });
  return new Promise((resolve) => signal.addEventListener("abort", resolve));
}

/** Keeps a stream open until it is ended, resuming where the last one stopped. */
export async function follow(open: (request: RequestInit) => Promise<Response>, watcher: Watcher, ended: AbortSignal) {
  let lastId: string | undefined;
  let afterFailure = false;
  let setbacks = 0;

  async function listen() {
    const dropped = new AbortController();
    const drop = () => dropped.abort();
    const signal = AbortSignal.any([ended, dropped.signal]);
    // A hidden tab gives its connection back: over HTTP/1 a browser has only six to a server.
    document.addEventListener("visibilitychange", drop, { signal });
    addEventListener("offline", drop, { signal });
    let silence = setTimeout(drop, silenceMs);
    try {
      const response = await open({ headers: lastId ? { "Last-Event-ID": lastId } : {}, signal });
      watcher.opened({ missedSome: !lastId, afterFailure });
      afterFailure = false;
      for await (const { id, event, data } of eventsOf(response)) {
        clearTimeout(silence);
        silence = setTimeout(drop, silenceMs);
        if (event === "activity" && data) watcher.arrived(parseExactly(data));
        lastId = id ?? lastId;
      }
    } finally {
      clearTimeout(silence);
      drop();
    }
  }

  while (!ended.aborted) {
    const began = performance.now();
    try {
      if (!document.hidden) await listen();
    } catch (error) {
      if (hasStatus(error, 400)) lastId = undefined; // the token is now another customer's
      if (!ended.aborted && !document.hidden) {
        afterFailure = true;
        watcher.interrupted();
      }
    }
    setbacks = document.hidden || performance.now() - began > steadyMs ? 0 : setbacks + 1;
    // At random, so that a restarted server is not met by everyone at once.
    const ms = document.hidden ? longestPauseMs : Math.min(firstPauseMs * 2 ** setbacks, longestPauseMs);
    await pause(Math.round(ms * (0.5 + Math.random() / 2)));
  }
}
