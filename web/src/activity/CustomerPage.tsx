import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useSearch } from "@tanstack/react-router";
import { ChevronRight, ScanSearch } from "lucide-react";
import { read } from "../api/queries";
import { useProject } from "../api/session";
import { CustomerView } from "../customer/CustomerView";
import { mirrorSource } from "../customer/mirror";
import { EraseLink } from "../erasure/EraseLink";
import { SidePanel } from "../explore/SidePanel";
import { allOf, hasField, negation, term } from "../search/edit";
import { NotFound } from "../shell/DeadEnds";
import { Button } from "../ui/Button";
import { useKeys, useTitle } from "../ui/hooks";
import { Loaded, Note } from "../ui/States";
import { Behind, EventHeading } from "./Behind";
import { type Customer, useTargets } from "./links";
import "../explore/explorer.css";
import "./activity.css";

const searchFor = ({ customer, environment }: Customer) =>
  allOf(term("customer", customer), environment ? term("environment", environment) : negation(hasField("environment")));

/** A customer's page as they see it, and beside it what lies behind one of their events. */
export function CustomerPage() {
  const { id: project, name, role, services } = useProject();
  const { id: customer = "", environment = "", event } = useSearch({ strict: false });
  const navigate = useNavigate();
  const open = (event?: string) => navigate({ to: ".", search: (current) => ({ ...current, event }), replace: true });
  useTitle(customer, "Customers", name);
  useKeys({ Escape: event ? () => open() : undefined });
  if (!customer) return <NotFound />;

  const investigate = ({ id }: { id: string }) => (
    <Button icon={ScanSearch} className="small" aria-pressed={id === event} onClick={() => open(id)}>
      Investigate
    </Button>
  );
  return (
    <main className="explorer customer-page">
      <Head customer={customer} environment={environment} />
      <div className="explorer-body">
        <div className="scroll">
          <div className="page">
            {services && <Note>This has only the events of the services that you may see. They see all.</Note>}
            {/^\.\.?$/.test(customer) ? (
              <Note>A browser cannot put this name in a path, so their events are only under “All their events”.</Note>
            ) : (
              <CustomerView
                key={`${customer}\n${environment}`}
                source={mirrorSource({ project, customer, environment, maySetDebug: role !== "viewer" && !services })}
                eventActions={investigate}
              />
            )}
          </div>
        </div>
        {event && <OpenEvent search={allOf(term("customer", customer), term("id", event))} onClose={() => open()} />}
      </div>
    </main>
  );
}

function Head(viewed: Customer) {
  const targets = useTargets();
  return (
    <div className="row wrap customer-head">
      <Link {...targets.customers()}>Customers</Link>
      <ChevronRight className="muted" />
      <h1>{viewed.customer}</h1>
      {viewed.environment && <span className="badge">{viewed.environment}</span>}
      <span className="muted not-on-phone">as they see it</span>
      <Link {...targets.events({ q: searchFor(viewed), env: undefined })} className="button push">
        All their events
      </Link>
      <EraseLink label="Erase this customer" of={{ customer: viewed.customer }} />
    </div>
  );
}

/** A customer's event has nothing internal, so it is read again as operators see it. */
function OpenEvent({ search, onClose }: { search: string; onClose: () => void }) {
  const found = useQuery(read("/projects/{project}/activity", { project: useProject().id, q: search, limit: 1 }));
  const row = found.data?.rows[0];
  return (
    <SidePanel
      label="Behind the event"
      heading={row && <EventHeading row={row} />}
      link={location.href}
      onClose={onClose}
    >
      <Loaded query={found}>{() => (row ? <Behind row={row} /> : <Note>This event is no longer kept.</Note>)}</Loaded>
    </SidePanel>
  );
}
