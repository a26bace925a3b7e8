import { useInfiniteQuery } from "@tanstack/react-query";
import { api, type RowOf } from "../api/client";
import { useProject } from "../api/session";
import { Time } from "../time/Moment";
import { Paged } from "../ui/Paged";
import { Table } from "../ui/Table";
import { counted, sentence } from "../ui/text";
import { StateBadge } from "./parts";
import { groupText, refetchInterval } from "./rule";

type Delivery = RowOf<"/projects/{project}/deliveries">;

/** The notices of one alert, or to one channel, or all of them, and how sending each went. */
export function Deliveries({ alert, channel }: { alert?: number; channel?: number }) {
  const project = useProject().id;
  const deliveries = useInfiniteQuery({
    queryKey: ["settings", "deliveries", project, alert, channel],
    queryFn: ({ pageParam: cursor, signal }) =>
      api.get("/projects/{project}/deliveries", { project, alert, channel, cursor, limit: 20 }, signal),
    initialPageParam: 0,
    getNextPageParam: (page) => Number(page.next_cursor) || undefined,
    refetchInterval,
  });
  return (
    <Paged query={deliveries}>
      {(rows) => (
        <Table
          label="Deliveries"
          rows={rows}
          rowKey={({ id }) => id}
          empty="Nothing has been sent yet."
          columns={[
            {
              title: "Notice",
              kind: "wide",
              cell: (delivery) => (
                <div className="rule-cell">
                  <StateBadge state={delivery.status} />
                  <div className="row wrap">
                    {!alert && delivery.status !== "test" && <span>{delivery.alert}</span>}
                    {groupText(delivery.group) && <code>{groupText(delivery.group)}</code>}
                    <span className="muted">to {delivery.destination}</span>
                  </div>
                  {delivery.problem && <small className="bad">{sentence(delivery.problem)}</small>}
                  <Attempts {...delivery} />
                </div>
              ),
            },
            { title: "Outcome", cell: ({ state }) => <Outcome state={state} /> },
            { title: "Time", kind: "number", cell: ({ created }) => <Time time={created} /> },
          ]}
        />
      )}
    </Paged>
  );
}

function Attempts({ state, attempts, next_attempt }: Delivery) {
  const isRetried = state === "waiting" && attempts > 0 && next_attempt;
  if (attempts < 2 && !isRetried) return null;
  return (
    <small>
      {counted(attempts, "attempt")}
      {isRetried && (
        <>
          ; the next is at <Time time={next_attempt} />
        </>
      )}
    </small>
  );
}

const outcomes = { delivered: ["Delivered", "good"], waiting: ["Waiting", "caution"], failed: ["Failed", "bad"] };

export function Outcome({ state }: Pick<Delivery, "state">) {
  const [title, look] = outcomes[state];
  return <span className={`badge ${look}`}>{title}</span>;
}
