import { CircleHelp } from "lucide-react";
import { Fragment } from "react";
import { IconButton } from "../ui/Button";
import { Popover } from "../ui/Popover";

const ofLogs = {
  "connection refused": "both words, in any letter case",
  '"connection refused"': "the phrase",
  "conn*  *nection*": "the start of a word; any part",
  "service:checkout": "a field with this value",
  "level:(error OR warn)": "any of several values",
  "level:>=warn": "a level and those above it",
  "-http.route:/health": "everything else",
  "duration_ms:>=500": "a number",
  "user.id:*": "a field that is present",
  "k8s.pod.name:cart-*": "a wildcard",
  'message:~"after \\d+"': "a regular expression",
  'pattern == "took <*> ms"': "the messages of a template",
};

const ofSpans = {
  "connection refused": "both words, in a name, statement or error",
  "service:checkout": "a field with this value",
  "kind:(server OR consumer)": "any of several values",
  "status:error": "the spans that failed",
  "category:database": "or request, call, queue, internal",
  "-http.route:/health": "everything else",
  "duration_ms:>=500": "a number",
  "user.id:*": "a field that is present",
  "name:GET*": "a wildcard",
  'operation:~"(?i)^update"': "a regular expression",
};

const ofServices = {
  "service:(cart OR checkout)": "any of several services",
  "version:1.4*": "a wildcard",
  '-operation:"GET /health"': "all but one route",
  'operation:~"^(POST|PUT)"': "a regular expression",
};

const ofErrors = {
  "connection refused": "both words, in the title or culprit",
  "service:checkout": "a field or tag with this value",
  "level:(error OR fatal)": "any of several values",
  "-browser.name:Firefox": "everything else",
  "user.email:*": "a tag that is present",
  "release:1.4*": "a wildcard",
};

const ofIssues = {
  ...ofErrors,
  "is:regressed": "or unhandled, assigned, unassigned",
  "assigned:me": "or none, or an e-mail address",
};

const ofCalls = {
  "refund postage": "both words, in a request or a response",
  "model:gpt-5*": "a wildcard",
  "customer:acme": "or user, prompt, conversation, provider",
  "cost_usd:>=0.05": "a number",
  "-status:ok": "error, timeout, interrupted or refused",
  "finish_reason:length": "the answers that were cut off",
  "pricing:unpriced": "the calls of models without a price",
  "estimated:true": "those whose tokens were not reported",
};

const ofActivity = {
  "not delivered": "both words, in the message",
  "customer:acme": "or type, outcome, a key of the context",
  "level:error": "the failures that are yours to fix",
  "failure_category:table_*": "a wildcard",
  "-outcome:succeeded": "everything else",
  "latency_ms:>=500": "a number",
};

const examples = {
  logs: ofLogs,
  spans: ofSpans,
  errors: ofErrors,
  issues: ofIssues,
  services: ofServices,
  llm: ofCalls,
  activity: ofActivity,
};

/** What a search bar searches. */
export type Searched = keyof typeof examples;

export function SyntaxHelp({ searched }: { searched: Searched }) {
  const trigger = <IconButton icon={CircleHelp} label="Search syntax" className="small" />;
  return (
    <Popover label="Search syntax" trigger={trigger} align="end">
      <dl className="syntax-help">
        {Object.entries(examples[searched]).map(([example, meaning]) => (
          <Fragment key={example}>
            <dt className="mono">{example}</dt>
            <dd className="muted">{meaning}</dd>
          </Fragment>
        ))}
      </dl>
    </Popover>
  );
}
