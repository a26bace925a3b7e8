import * as Sentry from "@sentry/node";
import { checkout } from "./till.ts";

Sentry.init({ dsn: process.env.DSN, release: process.env.RELEASE, includeServerName: false });

function handleOrder() {
  checkout({ owner: "a", expired: true });
}

try {
  handleOrder();
} catch (error) {
  console.log(Sentry.captureException(error));
}
await Sentry.close(60_000);
