import { useQuery } from "@tanstack/react-query";
import { Inbox, SearchX } from "lucide-react";
import { lazy, Suspense } from "react";
import { read, readEvents } from "../api/queries";
import { useProject } from "../api/session";
import { distanceText } from "../time/format";
import { minute } from "../time/range";
import { Button } from "../ui/Button";
import { Empty, Skeleton } from "../ui/States";
import { pluralOf } from "../ui/text";
import { pathOf, type Signal, useExplorer } from "./explorer";
import type { Subject } from "./subject";

const FirstSteps = lazy(async () => ({ default: (await import("../setup/FirstSteps")).FirstSteps }));

/** An explorer's empty list. */
export function NoEvents() {
  const explorer = useExplorer();
  return <NoneMatching signal={explorer.signal} subject={explorer} />;
}

/** Says why a search found nothing, and offers the way on. */
export function NoneMatching({ signal, subject }: { signal: Signal; subject: Subject }) {
  const { selection, state, q, update, goTo, refresh } = subject;
  const project = useProject().id;
  const path = pathOf(signal, "");
  const any = useQuery({ ...read(path, { project, limit: 1 }), staleTime: 0 });
  const hasEvents = any.data?.rows.length !== 0;
  const newest = useQuery({
    ...readEvents(path, { project, q: selection.q, limit: 1 }),
    gcTime: 0,
    placeholderData: undefined,
  });

  if (any.isPending) return <Skeleton lines={12} />;
  if (!hasEvents) return <NothingYet signal={signal.name} onShow={refresh} />;

  const time = newest.data?.rows[0]?.time;
  const showNewest = () => goTo({ from: Date.parse(time ?? "") - 59 * minute, to: Date.parse(time ?? "") + minute });
  return (
    <Empty icon={SearchX} title={`No ${signal.noun} matches in this time range`}>
      {newest.isPending && <p>Looking at other times…</p>}
      {newest.isSuccess && (
        <p>{time ? `The newest match is from ${distanceText(time)}.` : "Nothing matches at any other time either."}</p>
      )}
      <div className="row wrap">
        {time && (
          <Button look="primary" onClick={showNewest}>
            Go to the newest match
          </Button>
        )}
        {q && <Button onClick={() => update({ q: undefined })}>Clear the search</Button>}
        {state.env && <Button onClick={() => update({ env: undefined })}>Search all environments</Button>}
      </div>
    </Empty>
  );
}

/** For a project that has none of a signal: the snippets that send it. */
export function NothingYet({ signal, onShow }: { signal: Signal["name"]; onShow: () => void }) {
  const { services } = useProject();
  if (services) {
    return (
      <Empty icon={Inbox} title={`No ${pluralOf(signal)} yet`}>
        <p>Nothing has come from the services that you may see: {services.join(", ")}.</p>
      </Empty>
    );
  }
  return (
    <div className="scroll">
      <div className="page">
        <Suspense fallback={<Skeleton />}>
          <FirstSteps signal={signal} title={`No ${pluralOf(signal)} yet`} onShow={onShow} />
        </Suspense>
      </div>
    </div>
  );
}
