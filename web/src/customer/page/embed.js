// Puts the customer's page in a frame after this tag, and hands it tokens from the tag's data-token-url.
// It is served as it is written. host.ts is the other end of its messages.
(() => {
  const tag = document.currentScript;
  const complain = (text) => console.error(`Plimsoll: ${text}`);
  if (!tag?.closest("body") || !/^\d+$/.test(tag.dataset.project) || !tag.dataset.tokenUrl) {
    complain('put <script src="…/embed.js" data-project="1" data-token-url="/…"> in the body, without type="module"');
    return;
  }
  const { project, tokenUrl } = tag.dataset;
  const server = new URL(tag.src).origin;
  const tokenTimeoutMs = 15_000;
  const greetingTimeoutMs = 2000;

  const frame = document.createElement("iframe");
  frame.title = "Activity";
  frame.style.cssText = "display: block; width: 100%; height: 320px; border: 0";
  const tell = (message) => frame.contentWindow?.postMessage(message, server);

  /** Light text means a dark page, however the page chose to be dark. */
  function themeOfPage() {
    const { color } = getComputedStyle(tag);
    tag.style.outlineColor = `color-mix(in oklab, ${color}, ${color})`; // so that any colour reads as oklab(lightness …)
    return Number.parseFloat(getComputedStyle(tag).outlineColor.slice("oklab(".length)) > 0.65 ? "dark" : "light";
  }

  function matchTheme() {
    const theme = ["light", "dark"].includes(tag.dataset.theme) ? tag.dataset.theme : themeOfPage();
    frame.style.colorScheme = theme; // a frame is transparent only if both sides agree
    if (greeted) tell({ type: "theme", theme });
  }

  async function fetchToken() {
    const signal = AbortSignal.timeout(tokenTimeoutMs);
    const response = await fetch(tokenUrl, { credentials: "include", cache: "no-store", signal });
    if (response.status === 401 || response.status === 403) return { type: "no-token", signedOut: true };
    if (!response.ok) throw new Error(`status ${response.status}`);
    const { token, expires_at } = await response.json();
    if (typeof token !== "string") throw new Error("the reply has no token");
    // By the server's clock, since the visitor's may be wrong.
    const now = Date.parse(response.headers.get("Date")) || Date.now();
    return { type: "token", token, lifetimeMs: Date.parse(expires_at) - now };
  }

  function sendToken() {
    fetchToken().then(tell, (cause) => {
      complain(`${tokenUrl} must answer GET with {"token": …, "expires_at": …}: ${cause.message}`);
      tell({ type: "no-token", signedOut: false });
    });
  }

  let greeted = false;
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== server) return;
    if (data.type === "hello") {
      greeted = true;
      frame.style.display = "block";
      absence.remove();
      matchTheme();
    }
    if (data.type === "need-token") sendToken();
    if (data.type === "height") frame.style.height = `${data.height}px`;
  });

  // A browser tells a page nothing about a frame that it refused, so silence is the only sign.
  const absence = document.createElement("p");
  absence.textContent = "Your activity cannot be shown at the moment.";
  function reportSilence() {
    if (greeted) return;
    complain(
      `the customer's page did not start. Add ${location.origin}, and any site that frames this one, to embed_origins ` +
        `in the activity settings of project ${project}. If this site has a content security policy, it needs frame-src ${server}.`,
    );
    frame.style.display = "none";
    frame.after(absence);
  }
  frame.addEventListener("load", () => setTimeout(reportSilence, greetingTimeoutMs));

  const themes = new MutationObserver(matchTheme);
  themes.observe(tag, { attributeFilter: ["data-theme"] });
  for (const element of [document.documentElement, document.body]) themes.observe(element, { attributes: true });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", matchTheme);
  addEventListener("transitionend", ({ target, propertyName }) => {
    if (propertyName === "color" && target.contains(tag)) matchTheme();
  });

  matchTheme();
  const fragment = new URLSearchParams({ host: location.origin, theme: frame.style.colorScheme });
  frame.src = `${server}/customer/${project}/#${fragment}`;
  tag.after(frame);
})();
