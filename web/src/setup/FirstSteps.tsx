import { CircleCheck, CircleDashed, KeyRound, TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useSession } from "../api/session";
import type { Signal } from "../explore/explorer";
import { Button } from "../ui/Button";
import { Code } from "../ui/Copy";
import { Section } from "../ui/Section";
import { Tabs } from "../ui/Segments";
import { ErrorNote } from "../ui/States";
import { counted, sentence } from "../ui/text";
import { type IntakeCount, sumBy, useIntake } from "./intake";
import { logSnippets, type Snippet } from "./snippets";
import { traceSnippets } from "./traceSnippets";
import { useSetupKey } from "./useSetupKey";
import "./setup.css";

const snippetsOf: Record<Signal["name"], Record<string, Snippet> & { curl: Snippet }> = {
  logs: logSnippets,
  spans: traceSnippets,
};

interface Props {
  signal: Signal["name"];
  title: string;
  action?: ReactNode;
  onShow: () => void;
}

/** Snippets that are ready to paste, and whether anything has come of them. */
export function FirstSteps({ signal, title, action, onShow }: Props) {
  const { public_url } = useSession();
  const snippets = snippetsOf[signal];
  const titles = Object.fromEntries(Object.entries(snippets).map(([name, { title }]) => [name, title]));
  const [chosen, setName] = useState("curl");
  const name = chosen in snippets ? chosen : "curl";
  const counts = useIntake().data?.rows;
  // A project that already has senders gets another key only on request, or every visit would leave one behind.
  const { key, mayCreate, create, isCreating, error } = useSetupKey(
    counts?.every(({ outcome }) => outcome === "refused") ?? false,
  );
  const snippet = snippets[name] ?? snippets.curl;

  return (
    <Section
      title={title}
      action={action}
      lead={`Paste one of these. Secrets in your ${signal} are masked before anything is stored.`}
    >
      <Tabs label="Ways to send" value={name} options={titles} onChange={setName}>
        <div className="stack snippet">
          <p>{snippet.lead}</p>
          <Code label="the snippet">{snippet.code(public_url, key?.key ?? "YOUR_INGEST_KEY")}</Code>
          {error && <ErrorNote error={error} />}
          {key && (
            <small>
              This key was made for you and can only send. Keep it: once this tab closes it cannot be shown again.
            </small>
          )}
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
            {mayCreate
              ? "The snippets need an ingest key."
              : "The snippets need an ingest key. Ask a member or an admin for one."}
          </p>
          {mayCreate && (
            <Button look="primary" aria-busy={isCreating} onClick={() => isCreating || create()}>
              Create a key
            </Button>
          )}
        </div>
      )}
    </Section>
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
          Show the {signal}
        </Button>
      )}
    </div>
  );
}
