import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { read } from "../api/queries";
import { useSession } from "../api/session";
import { nounOf } from "../retention/kinds";
import { settingsLink } from "../settings/link";
import { Section } from "../ui/Section";
import { Loaded } from "../ui/States";
import { Table } from "../ui/Table";
import { bytesText } from "../ui/text";
import { bytesColumn, ratioColumn, rowsColumn, shareColumn } from "./columns";
import { measured, useSorting } from "./usage";

export function ServerUsage() {
  const usage = useQuery({ ...read("/server/usage", {}), ...measured });
  const own = useSession().projects;
  const [ofProjects, ofTables] = [useSorting(), useSorting("tables")];
  return (
    <Loaded query={usage} lines={10}>
      {({ bytes, s3_bytes, projects, tables }) => {
        const sizes = [
          s3_bytes > 0 && bytesColumn("In S3", "s3_bytes"),
          bytesColumn("Stored", "bytes"),
          shareColumn(bytes),
        ];
        return (
          <>
            <Section
              title="Projects"
              lead={`The server stores ${bytesText(bytes)}. Projects share their files, so each one's size is an estimate.`}
            >
              <Table
                label="Usage by project"
                rows={projects}
                rowKey={({ project }) => project}
                sorting={ofProjects}
                empty="Nothing is stored yet."
                columns={[
                  {
                    title: "Project",
                    order: { name: "name", by: ({ name }) => name },
                    cell: ({ project, name, organisation, signals }) => (
                      <>
                        <div>
                          {own.some(({ id, services }) => id === project && !services) ? (
                            <Link {...settingsLink(project, "usage")}>{name}</Link>
                          ) : (
                            name || `Project ${project}`
                          )}{" "}
                          {organisation > 1 && <span className="badge">Organisation {organisation}</span>}
                        </div>
                        <small>
                          {signals
                            .filter(({ bytes }) => bytes > 0)
                            .toSorted((a, b) => b.bytes - a.bytes)
                            .slice(0, 4)
                            .map(({ signal, bytes }) => `${nounOf(signal)} ${bytesText(bytes)}`)
                            .join(" · ")}
                        </small>
                      </>
                    ),
                  },
                  rowsColumn,
                  ...sizes,
                ]}
              />
            </Section>
            <Section title="Tables" lead="As ClickHouse counts them.">
              <Table
                label="Usage by table"
                rows={tables}
                rowKey={({ table }) => table}
                sorting={ofTables}
                empty="Nothing is stored yet."
                columns={[
                  { title: "Table", cell: ({ table }) => <code>{table}</code> },
                  rowsColumn,
                  bytesColumn("Uncompressed", "uncompressed_bytes"),
                  ratioColumn,
                  ...sizes,
                ]}
              />
            </Section>
          </>
        );
      }}
    </Loaded>
  );
}
