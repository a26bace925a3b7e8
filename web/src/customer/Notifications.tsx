import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { CircleCheck, CircleX, X } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { useFirstFew } from "./parts";
import { read, reread } from "./reads";
import type { Notification, Source } from "./source";
import { typeText, whenText } from "./words";

/** The newest notification of each type, unless it is dismissed: a recovery replaces its incident. */
function currentOf(newestFirst: Notification[]): Notification[] {
  const byType = Map.groupBy(newestFirst, ({ type }) => type);
  return [...byType.values()].flatMap((all) => all.slice(0, 1)).filter(({ state }) => state !== "dismissed");
}

export function Notifications({ source }: { source: Source }) {
  const { data } = useQuery(read(source, "notifications"));
  const [shown, more] = useFirstFew(currentOf(data?.rows ?? []), 3);
  return (
    <section className="ca-notifications" aria-label="Notifications" aria-live="polite">
      {shown.map((notification) => (
        <Notice key={notification.id} source={source} notification={notification} />
      ))}
      {more}
    </section>
  );
}

function Notice({ source, notification }: { source: Source; notification: Notification }) {
  const { id, kind, time, type, explanation, state } = notification;
  const client = useQueryClient();
  const [isNew] = useState(state === "created");
  const seen = useWhenSeen(state === "created", () => source.mark?.(id, "seen").catch(() => {})); // it stays new until the next visit
  const dismissal = useMutation({
    networkMode: "always",
    mutationFn: async () => source.mark?.(id, "dismissed"),
    onSuccess: () => reread(client, source, "notifications"),
  });
  const subject = type ? typeText(type) : "Your activity";
  return (
    <div className="ca-notice" data-tone={kind === "incident" ? "bad" : "good"} ref={seen}>
      {kind === "incident" ? <CircleX /> : <CircleCheck />}
      <p>
        <strong>
          {subject} {kind === "incident" ? "began to fail" : "recovered"} {whenText(time)}.
        </strong>{" "}
        {explanation?.sentence} {isNew && <span className="ca-tag ca-new">New</span>}
        {dismissal.isError && <em> This could not be dismissed. Please try again.</em>}
      </p>
      {source.mark && (
        <button type="button" aria-label="Dismiss" disabled={dismissal.isPending} onClick={() => dismissal.mutate()}>
          <X />
        </button>
      )}
    </div>
  );
}

/** Calls back once, when the element is first on the screen. */
function useWhenSeen(wanted: boolean, callback: () => void) {
  const element = useRef<HTMLDivElement>(null);
  const onSeen = useEffectEvent(callback);
  useEffect(() => {
    if (!wanted || !element.current) return;
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
      observer.disconnect();
      onSeen();
    });
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [wanted]);
  return element;
}
