/** What embed.js says. */
export type FromHost =
  | { type: "token"; token: string; lifetimeMs: number }
  | { type: "no-token"; signedOut: boolean }
  | { type: "theme"; theme: string };

type ToHost = { type: "hello" } | { type: "need-token" } | { type: "height"; height: number };

/** The page that frames this one. */
export interface Host {
  tell(message: ToHost): void;
  listen(listener: (message: FromHost) => void): void;
}

/** Greets the page that frames this one, if it is at an allowed origin, and from then on fits into it. */
export function joinHost(fragment: URLSearchParams): Host | undefined {
  const origin = fragment.get("host");
  const allowed = document.querySelector<HTMLMetaElement>("meta[name=embed-origins]")?.content.split(" ");
  if (parent === window || !origin || !allowed?.includes(origin)) return undefined;

  const host: Host = {
    tell: (message) => parent.postMessage(message, origin),
    listen: (listener) =>
      addEventListener(
        "message",
        (event) => event.source === parent && event.origin === origin && listener(event.data),
      ),
  };
  const root = document.documentElement;
  root.classList.add("embedded");
  root.style.colorScheme = fragment.get("theme") ?? "";
  host.listen((message) => {
    if (message.type === "theme") root.style.colorScheme = message.theme;
  });
  host.tell({ type: "hello" });
  const fit = () => host.tell({ type: "height", height: Math.ceil(root.getBoundingClientRect().height) });
  new ResizeObserver(fit).observe(root);
  return host;
}
