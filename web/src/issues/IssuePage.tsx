import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "@tanstack/react-router";
import { read, readEvents } from "../api/queries";
import { useProject } from "../api/session";
import { levelColour } from "../logs/levels";
import { ServiceLink } from "../services/ServiceLink";
import { useCarried } from "../shell/carried";
import { NotFound } from "../shell/DeadEnds";
import { Button } from "../ui/Button";
import { Found } from "../ui/Found";
import { useTitle } from "../ui/hooks";
import { Tabs } from "../ui/Segments";
import { ErrorNote } from "../ui/States";
import { Assign, StatusActions } from "./Actions";
import { Activity } from "./Activity";
import { EventBar } from "./event/EventBar";
import { EventView } from "./event/EventView";
import { Facts } from "./Facts";
import { IssueEvents } from "./IssueEvents";
import { type IssueDetails, titleParts, useIssueAddress } from "./issue";
import { Marks } from "./Marks";
import { Tags } from "./Tags";
import { useTriage } from "./useTriage";

export function IssuePage() {
  const id = useParams({ strict: false }).issue ?? "";
  return /^[1-9]\d{0,14}$/.test(id) ? <IssueById key={id} id={Number(id)} /> : <NotFound />;
}

function IssueById({ id }: { id: number }) {
  const { id: project, name } = useProject();
  const [{ tab, event = "latest" }, update] = useIssueAddress();
  const issue = useQuery(read("/projects/{project}/issues/{id}", { project, id }));
  // The latest event must not become another while it is being read, but must on the next visit.
  const shown = useQuery({
    ...readEvents("/projects/{project}/issues/{id}/events/{event_id}", { project, id, event_id: event }),
    enabled: tab !== "events",
    gcTime: 0,
  });
  useTitle(issue.data?.title, "Issues", name);
  const toLatest = event !== "latest" && <Button onClick={() => update({ event: undefined })}>Show the latest</Button>;
  return (
    <main className="explorer issues issue">
      <Found query={issue} noun="issue">
        {(issue) => (
          <>
            <Head issue={issue} />
            <Tabs
              label="Issue"
              value={tab === "events" ? tab : "details"}
              options={{ details: "Details", events: "Events" }}
              onChange={(tab) => update({ tab: tab === "events" ? tab : undefined })}
            >
              {tab === "events" ? (
                <IssueEvents issue={issue} />
              ) : (
                <div className="scroll issue-details">
                  <div className="issue-event">
                    <Found query={shown} noun="event" wayOn={toLatest}>
                      {(event) => (
                        <>
                          <EventBar event={event} />
                          <EventView key={event.event_id} event={event} isMerged={issue.fingerprints.length > 1} />
                        </>
                      )}
                    </Found>
                  </div>
                  <Facts issue={issue} />
                  <div className="issue-side">
                    <Tags issue={issue} />
                    <Activity issue={issue} />
                  </div>
                </div>
              )}
            </Tabs>
          </>
        )}
      </Found>
    </main>
  );
}

function Head({ issue }: { issue: IssueDetails }) {
  const { id: project, role } = useProject();
  const [name, detail] = titleParts(issue);
  const triage = useTriage();
  return (
    <>
      <div className="issue-head">
        <div className="issue-title" style={{ borderColor: levelColour(issue.level) }}>
          <h1 title={issue.title}>
            {name} <span>{detail}</span>
          </h1>
          <p className="row wrap muted">
            <Link to="/projects/$project/issues" params={{ project: String(project) }} search={useCarried()}>
              Issues
            </Link>
            <span>/ #{issue.id} ·</span>
            {issue.service && <ServiceLink service={issue.service}>{issue.service}</ServiceLink>}
            <span className="ellipsis mono">{issue.culprit}</span>
            <span className="badge">{issue.level}</span>
            <Marks issue={issue} />
          </p>
        </div>
        {role === "viewer" ? (
          issue.assignee && <span className="muted">Assigned to {issue.assignee.name}</span>
        ) : (
          <section className="row" aria-label="Actions">
            <StatusActions issues={[issue]} triage={triage} />
            <Assign issues={[issue]} triage={triage} />
          </section>
        )}
      </div>
      {triage.error && <ErrorNote error={triage.error} />}
    </>
  );
}
