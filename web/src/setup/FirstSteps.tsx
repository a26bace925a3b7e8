import { CircleCheck, CircleDashed, KeyRound, TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useProject, useSession } from "../api/session";
import type { Signal } from "../explore/explorer";
import { Button } from "../ui/Button";
import { Code } from "../ui/Copy";
import { Section } from "../ui/Section";
import { Segments, Tabs } from "../ui/Segments";
import { ErrorNote } from "../ui/States";
import { counted, keyOf, pluralOf, sentence } from "../ui/text";
import { activitySnippets } from "./activitySnippets";
import { errorSnippets } from "./errorSnippets";
import { type IntakeCount, sumBy, useIntake } from "./intake";
import { llmSnippets } from "./llmSnippets";
import { metricSnippets } from "./metricSnippets";
import { logSnippets, type Snippet } from "./snippets";
import { traceSnippets } from "./traceSnippets";
import { useSetupDsn } from "./useSetupDsn";
import { useSetupKey } from "./useSetupKey";
import "./setup.css";

type Sent = Signal["name"] | "metrics";

const snippetsOf: Record<Sent, Record<string, Snippet>> = {
  logs: logSnippets,
  spans: traceSnippets,
  metrics: metricSnippets,
  errors: errorSnippets,
  llm: llmSnippets,
  activity: activitySnippets,
};

interface Props {
  signal: Sent;
  title: string;
  action?: ReactNode;
  onShow: () => void;
}

/** Snippets that are ready to paste, and whether anything has come of them. */
export function FirstSteps(props: Props) {
  return props.signal === "errors" ? <WithDsn {...props} /> : <WithKey {...props} />;
}

function WithKey(props: Props) {
  // A project that already has senders gets another key only on request, or every visit would leave one behind.
  const setup = useSetupKey(useIntake().data?.rows.every(({ outcome }) => outcome === "refused") ?? false);
  const words = {
    noun: "key",
    needed: "an ingest key",
    standIn: "YOUR_INGEST_KEY",
    note: "This key was made for you and can only send. Keep it: once this tab closes it cannot be shown again.",
  };
  return <Steps {...props} credential={{ ...setup, ...words }} />;
}

function WithDsn(props: Props) {
  const { dsn, ...setup } = useSetupDsn();
  const words = {
    noun: "DSN",
    needed: "a DSN",
    standIn: "YOUR_DSN",
    note: `A DSN can only send, and may be public. This one's errors belong to the service “${dsn?.name}”; make one for each service in Settings.`,
  };
  return <Steps {...props} credential={{ ...setup, ...words, key: dsn && { id: dsn.id, key: dsn.dsn } }} />;
}

interface Credential extends Record<"noun" | "needed" | "standIn" | "note", string> {
  key?: { id: number; key: string };
  mayCreate: boolean;
  create: () => void;
  isCreating: boolean;
  error: Error | null;
}

function Steps({ signal, title, action, onShow, credential }: Props & { credential: Credential }) {
  const snippets = snippetsOf[signal];
  const titles = Object.fromEntries(Object.entries(snippets).map(([name, { title }]) => [name, title]));
  const [chosen, setName] = useState("");
  const name = keyOf(snippets, chosen) ?? Object.keys(snippets)[0] ?? "";
  const counts = useIntake().data?.rows;
  const { key, mayCreate, create, isCreating, error } = credential;
  const snippet = snippets[name];

  return (
    <Section
      title={title}
      action={action}
      lead={`${signal === "activity" ? "Three steps show your customers their own activity" : "Paste one of these"}. Secrets in your ${pluralOf(signal)} are masked before anything is stored.`}
    >
      <Tabs label="Ways to send" value={name} options={titles} onChange={setName}>
        <div className="stack snippet">
          {snippet && <Example snippet={snippet} secret={key?.key ?? credential.standIn} />}
          {error && <ErrorNote error={error} />}
          {key && <small>{credential.note}</small>}
        </div>
      </Tabs>
      {key ? (
        <Arrival
          signal={signal}
          counts={counts?.filter((count) => count.key_id === key.id && count.signal === signal) ?? []}
          onShow={onShow}
        />
      ) : (
        <div className="arrival">
          <KeyRound />
          <p>
            The snippets need {credential.needed}.{!mayCreate && " Ask a member or an admin for one."}
          </p>
          {mayCreate && (
            <Button look="primary" aria-busy={isCreating} onClick={() => isCreating || create()}>
              Create a {credential.noun}
            </Button>
          )}
        </div>
      )}
    </Section>
  );
}

function Example({ snippet: { lead, code }, secret }: { snippet: Snippet; secret: string }) {
  const [{ public_url }, { id }] = [useSession(), useProject()];
  const [language, setLanguage] = useState("curl");
  const write = typeof code === "function" ? code : code[language];
  return (
    <>
      <p>{lead}</p>
      {typeof code !== "function" && (
        <div>
          <Segments
            label="Language"
            value={language}
            options={Object.fromEntries(Object.keys(code).map((name) => [name, name]))}
            onChange={setLanguage}
          />
        </div>
      )}
      <Code label="the snippet">{write?.(public_url, secret, id) ?? ""}</Code>
    </>
  );
}

function Arrival({ signal, counts, onShow }: Pick<Props, "signal" | "onShow"> & { counts: IntakeCount[] }) {
  const sums = sumBy(counts, ({ outcome }) => outcome);
  const accepted = sums.find(({ outcome }) => outcome === "accepted");
  const latest = sums.find(({ outcome }) => outcome !== "dropped");
  return (
    <div className={`arrival ${accepted ? "accepted" : (latest?.outcome ?? "")}`} role="status">
      {accepted ? <CircleCheck /> : latest ? <TriangleAlert /> : <CircleDashed />}
      <p>
        {accepted && `It works: ${counted(accepted.records, "record")} received. `}
        {latest?.outcome === "refused" &&
          `The last request was refused. ${sentence(latest.example ?? latest.reason ?? "")}`}
        {!latest && "Waiting for the first record…"}
      </p>
      {accepted && (
        <Button look="primary" onClick={onShow}>
          Show the {pluralOf(signal)}
        </Button>
      )}
    </div>
  );
}
