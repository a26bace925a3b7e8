import { useProject } from "../api/session";
import { useTitle } from "../ui/hooks";
import { Tabs } from "../ui/Segments";
import { FiguresTable } from "./FiguresTable";
import { MapView } from "./MapView";
import { NoRequests } from "./NoRequests";
import { usePage } from "./page";
import { ServiceLink } from "./ServiceLink";
import { ServicesBar } from "./ServicesBar";

export function ServicesPage() {
  const page = usePage();
  useTitle("Services", useProject().name);
  const view = page.state.view === "map" ? "map" : "list";
  return (
    <main className="explorer services">
      <h1 className="unseen">Services</h1>
      <ServicesBar page={page} placeholder="Narrow, as in: service:checkout* version:1.4" />
      <Tabs
        label="Views"
        value={view}
        options={{ list: "Services", map: "Map" }}
        onChange={(view) => page.update({ view: view === "map" ? view : undefined })}
      >
        {view === "map" ? (
          <MapView page={page} />
        ) : (
          <div className="scroll service-list">
            <FiguresTable
              page={page}
              label="Services"
              by="service"
              title="Service"
              search={page.q}
              name={(service) => (
                <ServiceLink service={service} className="row-target">
                  {service || "no name"}
                </ServiceLink>
              )}
              empty={<NoRequests page={page} search={page.q} />}
            />
          </div>
        )}
      </Tabs>
    </main>
  );
}
