import type { Snippet } from "./snippets";

const sdk = (title: string, install: string, code: (dsn: string) => string): Snippet => ({
  title,
  lead: `If the program already uses Sentry's SDK, change only its DSN. Otherwise: ${install}`,
  code: (_, dsn) => code(dsn),
});

const javascript = (title: string, library: string) =>
  sdk(
    title,
    `npm install ${library}`,
    (dsn) => `import * as Sentry from "${library}";

Sentry.init({ dsn: "${dsn}", release: "my-app@1.0.0" });
Sentry.captureException(new Error("It works"));`,
  );

function curl(url: string, dsn: string): string {
  const { username = "KEY", pathname = "/PROJECT" } = URL.canParse(dsn) ? new URL(dsn) : {};
  return `curl '${url}/api${pathname}/store/?sentry_key=${username}' \\
  -H 'Content-Type: application/json' \\
  -d '{"exception":{"values":[{"type":"Greeting","value":"It works"}]}}'`;
}

/** Their key is a DSN. */
export const errorSnippets = {
  curl: { title: "curl", lead: "Send one error from a terminal, as Sentry's SDKs do.", code: curl },
  browser: javascript("Browser", "@sentry/browser"),
  node: javascript("Node.js", "@sentry/node"),
  python: sdk(
    "Python",
    "pip install sentry-sdk",
    (dsn) => `import sentry_sdk

sentry_sdk.init(dsn="${dsn}", release="my-app@1.0.0")
sentry_sdk.capture_exception(RuntimeError("It works"))`,
  ),
  go: sdk(
    "Go",
    "go get github.com/getsentry/sentry-go",
    (dsn) => `err := sentry.Init(sentry.ClientOptions{Dsn: "${dsn}", Release: "my-app@1.0.0"})
if err != nil {
	log.Fatal(err)
}
defer sentry.Flush(2 * time.Second)
sentry.CaptureException(errors.New("it works"))`,
  ),
  other: {
    title: "Other SDKs",
    lead: "Most of Sentry's server SDKs read these. OpenTelemetry needs no DSN: the exceptions in its spans and logs become issues.",
    code: (_, dsn) => `export SENTRY_DSN=${dsn}
export SENTRY_RELEASE=my-app@1.0.0
export SENTRY_ENVIRONMENT=production`,
  },
} satisfies Record<string, Snippet>;
