import type { Snippet } from "./snippets";

export const activitySnippets = {
  event: {
    title: "Send an event",
    lead: "Tell a customer what happened. Give your logs and spans the same correlation_id, and it leads to them.",
    code: {
      curl: (url, key) => `curl ${url}/ingest/activity \\
  -H 'Authorization: Bearer ${key}' \\
  -d '{"service":"my-app","customer":"acme","type":"delivery","message":"Order 1042 was not delivered",
  "outcome":"failed","failure_category":"table_missing","correlation_id":"req_1042",
  "latency_ms":340,"stages":{"queue":20,"database":300}}'`,
      Go: (url, key) => `import "github.com/plimsoll/plimsoll/sdk/activity"

events, err := activity.NewEmitter(activity.Config{URL: "${url}", Key: "${key}", Service: "my-app"})
defer events.Close(shutdownCtx)

events.Emit(ctx, activity.Event{Customer: "acme", Type: "delivery", Outcome: activity.Failed, FailureCategory: "table_missing"})`,
    },
  },
  token: {
    title: "Mint a token",
    lead: "Your server mints a token for the customer who is signed in, with a minting credential from Settings. The reply's url is their page. If your events have an environment, give that too.",
    code: {
      curl: (url, _, project) => `curl -X POST ${url}/api/v1/projects/${project}/customers/acme/tokens \\
  -H 'Authorization: Bearer YOUR_MINTING_CREDENTIAL'`,
      Go: (
        url,
        _,
        project,
      ) => `minter, err := activity.NewMinter(activity.MinterConfig{URL: "${url}", Project: ${project}, Credential: "YOUR_MINTING_CREDENTIAL"})

// customerOf returns the customer whom your own session names, or "" for a stranger.
mux.Handle("GET /activity-token", minter.Handler(customerOf))`,
    },
  },
  tag: {
    title: "Embed the page",
    lead: "Put this where the page should be, and allow your site's origin in Settings. data-token-url is your own route, which answers with a token as it was minted.",
    code: (url, _, project) =>
      `<script src="${url}/customer/embed.js" data-project="${project}" data-token-url="/activity-token"></script>`,
  },
} satisfies Record<string, Snippet>;
