import { useQuery } from "@tanstack/react-query";
import { api, type RowOf } from "../api/client";
import { read } from "../api/queries";
import { useProject, useSession } from "../api/session";
import { Moment } from "../time/Moment";
import { Button } from "../ui/Button";
import { Code } from "../ui/Copy";
import { useFormDialog } from "../ui/Dialog";
import { Section } from "../ui/Section";
import { Loaded } from "../ui/States";
import { Table } from "../ui/Table";
import { bytesText, countText } from "../ui/text";

type Upload = RowOf<"/projects/{project}/source-maps">;

const nameOf = ({ id, release, dist }: Upload) => `${release} ${dist}`.trim() || `Upload ${id}`;

export function SourceMaps() {
  const project = useProject().id;
  const uploads = useQuery(read("/projects/{project}/source-maps", { project }));
  const [dialog, openDialog] = useFormDialog();
  const askToDelete = (upload: Upload) =>
    openDialog({
      title: `Delete the source maps of “${nameOf(upload)}”?`,
      submit: "Delete",
      danger: true,
      children: <p>New events from that build stay minified. Those that are stored do not change.</p>,
      onSubmit: () => api.delete("/projects/{project}/source-maps/{id}", { project, id: upload.id }),
    });
  const remove = (upload: Upload) => (
    <Button look="quiet" aria-label={`Delete ${nameOf(upload)}`} onClick={() => askToDelete(upload)}>
      Delete
    </Button>
  );
  const use =
    uploads.data &&
    `Uploads take ${bytesText(uploads.data.bytes)}; past ${bytesText(uploads.data.limit_bytes)} the oldest go.`;
  return (
    <>
      <Section title="Source maps" lead={`They make the frames of minified JavaScript readable. ${use ?? ""}`}>
        <Loaded query={uploads}>
          {({ rows }) => (
            <Table
              label="Source maps"
              rows={rows}
              rowKey={({ id }) => id}
              empty="None has been uploaded."
              columns={[
                { title: "Release", cell: nameOf },
                { title: "Maps", kind: "number", cell: ({ maps }) => countText(maps) },
                { title: "Size", kind: "number", cell: ({ bytes }) => bytesText(bytes) },
                { title: "By", cell: ({ author }) => author },
                { title: "Uploaded", cell: ({ uploaded }) => <Moment time={uploaded} /> },
                { title: "Actions", kind: "buttons", cell: remove },
              ]}
            />
          )}
        </Loaded>
        {dialog}
      </Section>
      <div className="stack">
        <p>Upload them after each build and before it is deployed, with a member's API token or service token:</p>
        <Code label="the commands">{`export SENTRY_URL=${useSession().public_url} SENTRY_ORG=plimsoll SENTRY_PROJECT=${project}
export SENTRY_AUTH_TOKEN=YOUR_TOKEN
sentry-cli sourcemaps inject dist
sentry-cli sourcemaps upload dist`}</Code>
      </div>
    </>
  );
}
