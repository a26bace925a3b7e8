import { useQuery } from "@tanstack/react-query";
import { CircleCheck, CircleX, Moon, TriangleAlert } from "lucide-react";
import { countText, percentText } from "../ui/text";
import { Awaited } from "./parts";
import { read } from "./reads";
import type { Insights, Source } from "./source";
import { durationText, healthSentence, healthTitles, whenText } from "./words";

const looks = {
  healthy: { Icon: CircleCheck, tone: "good" },
  degraded: { Icon: TriangleAlert, tone: "caution" },
  failing: { Icon: CircleX, tone: "bad" },
  idle: { Icon: Moon, tone: "plain" },
};

export function Health({ source }: { source: Source }) {
  const insights = useQuery(read(source, "insights"));
  return (
    <section className="ca-card ca-health" aria-label="Health">
      {insights.data ? <Standing insights={insights.data} /> : <Awaited query={insights} />}
    </section>
  );
}

function Standing({ insights }: { insights: Insights }) {
  const { health, events, failed, success_rate, avg_latency_ms, last_success_at } = insights;
  const { Icon, tone } = looks[health];
  const figures = {
    Events: countText(events),
    Failed: countText(failed),
    Succeeded: success_rate === null ? undefined : percentText(success_rate),
    "Average time": avg_latency_ms === null ? undefined : durationText(avg_latency_ms),
  };
  return (
    <>
      <div className="ca-standing">
        <span className="ca-medal" data-tone={tone}>
          <Icon />
        </span>
        <div>
          <h2 aria-live="polite">{healthTitles[health]}</h2>
          <p className="ca-muted">
            {healthSentence(insights)} {last_success_at && `The last success was ${whenText(last_success_at)}.`}
          </p>
        </div>
      </div>
      {events > 0 && (
        <dl className="ca-figures">
          {Object.entries(figures).map(
            ([name, figure]) =>
              figure && (
                <div key={name}>
                  <dt>{name}</dt>
                  <dd>{figure}</dd>
                </div>
              ),
          )}
        </dl>
      )}
    </>
  );
}
