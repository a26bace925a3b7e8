import * as Sentry from "@sentry/browser";
import { checkout, notify } from "./till.ts";

Sentry.init({ dsn: new URLSearchParams(location.search).get("dsn"), release: RELEASE });

function onPay() {
  checkout({ owner: "a", expired: true });
}

function onNotify() {
  notify(undefined);
}

document.querySelector("#pay").addEventListener("click", onPay);
document.querySelector("#notify").addEventListener("click", onNotify);
