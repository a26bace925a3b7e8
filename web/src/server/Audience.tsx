import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { api } from "../api/client";
import { read } from "../api/queries";
import { useProject, useSession } from "../api/session";
import { settingsLink } from "../settings/link";
import { Checkbox, Form } from "../ui/Form";
import { Section } from "../ui/Section";
import { Loaded } from "../ui/States";
import { toast } from "../ui/Toast";
import { sentence } from "../ui/text";

const path = "/server/health/channels";

/** Chooses the channels that hear of findings. */
export function Audience() {
  const channels = useQuery(read(path, {}));
  const home = [useProject(), ...useSession().projects].find(({ organisation }) => organisation === 1);
  const save = async (_: unknown, chosen: FormData) => {
    await api.put(path, {}, { channels: chosen.getAll("channel").map(Number) });
    toast("Saved");
  };
  return (
    <Section
      title="Who is told"
      lead="Each finding is sent once when it appears, and once when it is over, even while ClickHouse is down."
      action={
        home && (
          <Link {...settingsLink(home.id, "channels")} className="button">
            Channels
          </Link>
        )
      }
      padded
    >
      <Loaded query={channels} lines={2}>
        {({ rows }) => (
          <Form submit={rows.length > 0 ? "Save" : undefined} onSubmit={save}>
            {!rows.some(({ notified }) => notified) && (
              <p className="muted">
                Nobody: findings only show here and in the server's log.{" "}
                {rows.length === 0 && "Add a channel to a project of the first organisation, then choose it here."}
              </p>
            )}
            {rows.length > 0 && (
              <div>
                {rows.map(({ id, name, project_name, notified, problem }) => (
                  <div key={id}>
                    <Checkbox name="channel" value={id} defaultChecked={notified}>
                      <span className="ellipsis">{name}</span> <small className="ellipsis">{project_name}</small>
                    </Checkbox>
                    {problem && <small className="undelivered">The last delivery failed. {sentence(problem)}</small>}
                  </div>
                ))}
              </div>
            )}
          </Form>
        )}
      </Loaded>
    </Section>
  );
}
