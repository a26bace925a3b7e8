import { Link } from "@tanstack/react-router";
import { Bug, ChartNoAxesGantt, ScrollText, X } from "lucide-react";
import { CreateAlert } from "../alerts/CreateAlert";
import { useProject } from "../api/session";
import { allOf, term } from "../search/edit";
import { useCarried } from "../shell/carried";
import { IconButton } from "../ui/Button";
import { useKeys, useTitle } from "../ui/hooks";
import { Panel } from "../ui/Panel";
import { Loaded } from "../ui/States";
import { Dependencies } from "./Dependencies";
import { Examples } from "./Examples";
import { FiguresTable } from "./FiguresTable";
import { Latencies } from "./Latencies";
import { NoRequests } from "./NoRequests";
import { noFocus, type Page, searchOfEvents, useFigures, usePage } from "./page";
import { ServicesBar } from "./ServicesBar";
import { Trends } from "./Trends";

export function ServicePage() {
  const page = usePage();
  const { service = "", operation } = page.state;
  useTitle(operation, service, "Services", useProject().name);
  useKeys({ Escape: () => page.update(noFocus, true) });
  const ofService = allOf(term("service", service), page.q);
  const ofRoute = allOf(ofService, operation && term("operation", operation));
  const any = useFigures({ ...page.select(ofService), by: "none", category: "all", percentiles: false });

  return (
    <main className="explorer services">
      <ServicesBar page={page} within={term("service", service)} placeholder="Narrow, as in: version:1.4" />
      <div className="scroll service">
        <Head page={page} search={ofRoute} />
        {/* The panels load beside the question of whether there is anything, not after it. */}
        {any.error || any.data?.rows.every(({ count }) => count === 0) ? (
          <Loaded query={any}>{() => <NoRequests page={page} search={ofService} />}</Loaded>
        ) : (
          <div className="service-panels">
            <Trends page={page} search={ofRoute} />
            <Routes page={page} search={ofService} />
            <Latencies page={page} search={ofRoute} />
            <Examples page={page} ofService={ofService} ofRoute={ofRoute} />
            <Dependencies page={page} search={ofService} />
          </div>
        )}
      </div>
    </main>
  );
}

function Head({ page, search }: { page: Page; search: string }) {
  const { service = "", operation } = page.state;
  const [params, carried] = [{ project: String(useProject().id) }, useCarried()];
  const spans = allOf(searchOfEvents(search), operation && "category:request");
  return (
    <div className="row wrap service-head">
      <Link to="/projects/$project/services" params={params} search={carried}>
        Services
      </Link>
      <span className="muted" aria-hidden>
        /
      </span>
      <h1 className="ellipsis">{service || "no name"}</h1>
      {operation && (
        <span className="chip">
          <span className="mono ellipsis">{operation}</span>
          <IconButton
            icon={X}
            label="Show all routes"
            className="small"
            onClick={() => page.update({ ...noFocus, operation: undefined })}
          />
        </span>
      )}
      <span className="row wrap push">
        <CreateAlert
          rule={{ kind: "slo", q: page.select(allOf(searchOfEvents(search), "category:request")).q, objective: "99.9" }}
        />
        <Link
          className="button"
          to="/projects/$project/logs"
          params={params}
          search={{ ...carried, q: term("service", service) }}
        >
          <ScrollText /> Its logs
        </Link>
        <Link className="button" to="/projects/$project/traces" params={params} search={{ ...carried, q: spans }}>
          <ChartNoAxesGantt /> Its spans
        </Link>
        <Link
          className="button"
          to="/projects/$project/issues"
          params={params}
          search={{ ...carried, q: term("service", service) }}
        >
          <Bug /> Its issues
        </Link>
      </span>
    </div>
  );
}

function Routes({ page, search }: { page: Page; search: string }) {
  const { operation: current } = page.state;
  const route = (operation: string) => (
    <button
      type="button"
      className="mono row-target"
      aria-pressed={operation === current}
      disabled={!operation}
      onClick={() => page.update({ ...noFocus, operation: operation === current ? undefined : operation })}
    >
      {operation || "no name"}
    </button>
  );
  return (
    <Panel title="Routes" aside={<small className="push">Choose one to narrow the page to it</small>}>
      <div className="panel-scroll">
        <FiguresTable
          {...{ page, search, current }}
          label="Routes"
          by="operation"
          title="Route"
          name={route}
          empty={<p className="table-empty">It served no request in this time range.</p>}
        />
      </div>
    </Panel>
  );
}
