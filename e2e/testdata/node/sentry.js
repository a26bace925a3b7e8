// Usage: node sentry.js DSN static|stream. It prints the id of its trace.
import * as Sentry from "@sentry/node";

const [dsn, traceLifecycle] = process.argv.slice(2);
Sentry.init({ dsn, traceLifecycle, release: "shop@1.2.3", environment: "staging", tracesSampleRate: 1 });
Sentry.setUser({ id: "u42" });

function findInvoice(number) {
  throw new RangeError(`no invoice ${number}`, { cause: new Error("the ledger is closed") });
}

function report(number) {
  try {
    findInvoice(number);
  } catch (error) {
    Sentry.captureException(error, { tags: { plan: "team" }, extra: { password: "hunter2hunter2" } });
  }
}

Sentry.startSpan({ name: "POST /orders", op: "http.server" }, (span) => {
  console.log(span.spanContext().traceId);
  Sentry.startSpan({ name: "SELECT * FROM invoices", op: "db" }, () => {});
  Sentry.addBreadcrumb({ category: "cart", message: "opened the cart" });
  // From two lines, or the SDK would drop the second as a repeat.
  report(17);
  report(942);
  Sentry.captureMessage("stock is low", "warning");
  Sentry.logger.warn("charged twice", { order: 7 });
});
await Sentry.close(60_000);
