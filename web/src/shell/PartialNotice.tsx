import { useQuery } from "@tanstack/react-query";
import { ServerOff } from "lucide-react";
import { send, urlOf } from "../api/client";
import { makeWhole, missingIn, useMissingShards } from "../api/missing";
import { afterWrite, queryClient } from "../api/queries";
import { useProject } from "../api/session";

const watchMs = 10_000;

function readAgain() {
  queryClient.removeQueries({ queryKey: ["events"], type: "inactive" });
  return Promise.all([queryClient.invalidateQueries({ queryKey: ["events"] }), afterWrite()]);
}

/** Says that answers lack a shard, until it is back and the page has been read again. */
export function PartialNotice() {
  const [project, shards] = [useProject().id, useMissingShards()];
  useQuery({
    queryKey: ["shards", project],
    async queryFn() {
      const answer = await send(urlOf("/projects/{project}/logs", { project, from: "now-1s", limit: 1 }), {});
      if (!missingIn(answer)) await makeWhole(readAgain);
      return null;
    },
    enabled: shards !== undefined,
    refetchInterval: watchMs,
  });
  // The region is always there, since screen readers announce only a change in one.
  return (
    <div className="partial-notice" aria-live="polite">
      {shards && (
        <p>
          <ServerOff />
          <span>
            <strong>Results are partial.</strong> {shards.length > 1 ? "Shards" : "Shard"}{" "}
            {new Intl.ListFormat("en").format(shards)} cannot be read, so rows may be missing and counts low. The page
            reads them again once all shards are back.
          </span>
        </p>
      )}
    </div>
  );
}
