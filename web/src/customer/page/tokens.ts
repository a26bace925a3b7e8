import { Problem } from "../../api/client";
import type { Host } from "./host";

export interface Tokens {
  /** Throws a Problem with status 401 if there is none to be had. */
  get(): Promise<string>;
  /** Drops a token that the server refused. */
  forget(token: string): void;
}

const noToken = () => new Problem({ status: 401, detail: "there is no valid token" });

/** The token of a link. It leaves the address, which people share and bookmark, and stays with the tab for a reload. */
export function tokensOfLink(fragment: URLSearchParams): Tokens {
  let token = fragment.get("token");
  history.replaceState(null, "", location.pathname);
  addEventListener("hashchange", () => location.reload()); // a newer link in the same tab
  try {
    if (token) sessionStorage.setItem(location.pathname, token);
    token ??= sessionStorage.getItem(location.pathname);
  } catch {
    // Where storage is forbidden, the page lasts until it is reloaded.
  }
  return {
    get: () => (token ? Promise.resolve(token) : Promise.reject(noToken())),
    forget() {
      token = null;
    },
  };
}

const renewAtShare = 0.7;
const soonestRenewalMs = 1000;

/** Tokens from the page that frames this one, each replaced before it ends. */
export function tokensOfHost(host: Host): Tokens {
  let token: string | undefined;
  let request: PromiseWithResolvers<string> | undefined;
  let renewal: number;

  function ask() {
    if (!request) host.tell({ type: "need-token" });
    request ??= Promise.withResolvers();
    return request.promise;
  }
  // If this fails the old token serves until it is refused, and then the host is asked again.
  const renew = () => ask().catch(() => {});

  host.listen((message) => {
    if (message.type === "theme") return;
    if (message.type === "token") {
      token = message.token;
      request?.resolve(token);
      clearTimeout(renewal);
      if (message.lifetimeMs > 0)
        renewal = setTimeout(renew, Math.max(message.lifetimeMs * renewAtShare, soonestRenewalMs));
    } else {
      request?.reject(message.signedOut ? noToken() : new Problem({ status: 0, detail: "no token could be fetched" }));
    }
    request = undefined;
  });
  return {
    get: () => (token ? Promise.resolve(token) : ask()),
    forget(refused) {
      if (token === refused) token = undefined;
    },
  };
}
