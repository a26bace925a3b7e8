import { useQuery } from "@tanstack/react-query";
import { Navigate, useParams } from "@tanstack/react-router";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { useCarried } from "../shell/carried";
import { Found } from "../ui/Found";
import { useTitle } from "../ui/hooks";
import { Page } from "../ui/Page";
import { Note } from "../ui/States";

/** The address of an error whose issue is not known. It leads on to that. */
export function EventPage() {
  const [{ id: project, name }, carried] = [useProject(), useCarried()];
  const { event = "" } = useParams({ strict: false });
  const found = useQuery({
    ...read("/projects/{project}/errors/{event_id}", { project, event_id: event }),
    refetchInterval: ({ state }) => state.status === "success" && !state.data?.issue_id && 1000,
  });
  useTitle("Error", name);
  return (
    <Page>
      <Found query={found} noun="error">
        {({ issue_id, event_id }) =>
          !issue_id ? (
            <Note>This error has just arrived, and is being given its issue…</Note>
          ) : (
            <Navigate
              to="/projects/$project/issues/$issue"
              params={{ project: String(project), issue: String(issue_id) }}
              search={{ ...carried, event: event_id }}
              replace
            />
          )
        }
      </Found>
    </Page>
  );
}
