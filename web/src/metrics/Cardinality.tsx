import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { TriangleAlert } from "lucide-react";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { now } from "../time/clock";
import { distanceText } from "../time/format";
import { hour } from "../time/range";
import { FactList } from "../ui/FactList";
import { Loaded } from "../ui/States";
import { Table } from "../ui/Table";
import { countText, percentText, sentence } from "../ui/text";
import type { Page } from "./page";
import { writeName, writeSelector } from "./tokens";

/** Says so if the cap on series has lately refused some, since charts then lack them. */
export function CapNotice({ page }: { page: Page }) {
  const { id: project, services } = useProject();
  const intake = useQuery({ ...read("/projects/{project}/intake", { project, days: 2 }), enabled: !services });
  const [refusal] = (intake.data?.rows ?? [])
    .filter(({ reason, last }) => reason === "too_many_series" && now() - Date.parse(last) < hour)
    .sort((one, other) => Date.parse(other.last) - Date.parse(one.last));
  if (!refusal) return null;
  const { from, to } = page.state;
  return (
    <div className="note caution" role="status">
      <TriangleAlert />
      <p>
        <b>New series were refused {distanceText(refusal.last)}.</b> {sentence(refusal.example ?? "")}{" "}
        <Link to="." search={{ from, to, view: "series" }}>
          See the series by metric
        </Link>
      </p>
    </div>
  );
}

/** How much of the cap on series is used, and by which metrics and labels. */
export function Cardinality({ page }: { page: Page }) {
  const { project, state } = page;
  const cardinality = useQuery(read("/projects/{project}/metrics/cardinality", { project }));
  const commonest = (name: string, label: string) =>
    `topk(20, count by (${writeName(label)}) (${writeSelector(name)}))`;
  return (
    <Loaded query={cardinality} lines={8}>
      {({ active_series, limit, metrics }) => (
        <>
          <div className="row wrap">
            <FactList
              facts={{
                "Active series": countText(active_series),
                Cap: countText(limit),
                Used: percentText(active_series / limit),
              }}
            />
            <Link
              className="button push"
              to="/projects/$project/settings/$section"
              params={{ project: String(project), section: "project" }}
            >
              Limits
            </Link>
          </div>
          <div className="card">
            <Table
              label="Series by metric"
              rows={metrics ?? []}
              rowKey={({ name }) => name}
              empty="No series is active."
              columns={[
                { title: "Metric", kind: "wide", cell: ({ name }) => <code>{name}</code> },
                { title: "Series", kind: "number", cell: ({ series }) => countText(series) },
                {
                  title: "Label with most values",
                  cell: ({ name, label }) =>
                    label && (
                      <Link
                        className="mono nowrap"
                        to="."
                        search={{ ...state, q: commonest(name, label), view: "table" }}
                      >
                        {label}
                      </Link>
                    ),
                },
                {
                  title: "Values",
                  kind: "number",
                  cell: ({ label, label_values = 0 }) => label && countText(label_values),
                },
              ]}
            />
          </div>
        </>
      )}
    </Loaded>
  );
}
