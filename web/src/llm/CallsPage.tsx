import { Link, useNavigate, useSearch } from "@tanstack/react-router";
import { ArrowDownWideNarrow, Check, Maximize2 } from "lucide-react";
import { useMemo } from "react";
import { useProject } from "../api/session";
import { DetailPanel } from "../explore/DetailPanel";
import { Differences } from "../explore/Differences";
import { EventFields } from "../explore/EventFields";
import { EventList } from "../explore/EventList";
import type { Presentation } from "../explore/EventTable";
import { ExplorerLayout } from "../explore/ExplorerLayout";
import { ExplorerContext, type Item, useExplorer, useExplorerAt } from "../explore/explorer";
import { GroupChart } from "../explore/GroupChart";
import { Histogram } from "../explore/Histogram";
import { ListTools } from "../explore/ListTools";
import { NoEvents } from "../explore/NoEvents";
import { useListing } from "../explore/useListing";
import { longText } from "../logs/Message";
import { matcherOf } from "../logs/spans";
import { wordsOf } from "../search/edit";
import { latencyText } from "../services/figures";
import { exactTimeText, zonePreference } from "../time/format";
import { Button } from "../ui/Button";
import { useKeys, useTitle } from "../ui/hooks";
import { Menu, MenuItem } from "../ui/Menu";
import { countText } from "../ui/text";
import { useCallKeys } from "./call/About";
import { CallDetails, RawBodies } from "./call/CallDetails";
import { MatcherContext } from "./call/LongText";
import { LlmNav } from "./LlmNav";
import { useTargets } from "./links";
import { Cost, Estimated, Status, spendOf, statusColour, statuses } from "./marks";
import { type CallRow, calls, defaultFrom } from "./signal";

const longestText = 300;

export function CallsPage() {
  const address = useSearch({ strict: false });
  const withDefaults = useMemo(() => ({ from: defaultFrom, ...address }), [address]);
  return (
    <ExplorerContext value={useExplorerAt(withDefaults, calls)}>
      <LlmNav />
      <Calls />
    </ExplorerContext>
  );
}

function Calls() {
  const { q } = useExplorer();
  const { name, role } = useProject();
  useTitle(q, "LLM calls", name);
  const listing = useListing<CallRow>();
  const matcher = useMemo(() => matcherOf(wordsOf(q)), [q]);
  const [navigate, targets, open] = [useNavigate(), useTargets(), listing.selected?.row];
  useKeys({ o: open && (() => navigate(targets.call(open))) });
  useCallKeys(open);

  const views = {
    list: {
      title: "Calls",
      tools: (
        <>
          <Order />
          <ListTools />
        </>
      ),
      content: <EventList listing={listing} presentation={presentation} empty={<NoEvents />} />,
    },
    chart: { title: "Chart", content: <GroupChart /> },
    differences: { title: "Differences", content: <Differences /> },
  };
  const tabs = {
    call: { title: "Call", content: ({ row }: Item<CallRow>) => <InPanel key={row.id} row={row} part={CallDetails} /> },
    fields: { title: "Fields", content: ({ row }: Item<CallRow>) => <InPanel row={row} part={Fields} /> },
    raw: { title: "Raw", content: ({ row }: Item<CallRow>) => <InPanel key={row.id} row={row} part={RawBodies} /> },
  };
  return (
    <MatcherContext value={matcher}>
      <ExplorerLayout
        placeholder={`${role === "viewer" ? "Search, as in:" : "Search prompts and answers, as in: refund"} model:gpt-5* cost_usd:>=0.01`}
        listing={listing}
        histogram={<Histogram field="status" order={statuses} colourOf={statusColour} ready={listing.isSettled} />}
        views={views}
        detail={<DetailPanel listing={listing} tabs={tabs} heading={(item) => <Heading {...item} />} />}
      />
    </MatcherContext>
  );
}

const orders = { "-time": "Newest", "-cost_usd": "Costliest", "-duration_ms": "Slowest" };

/** The usual sorts, also for a phone, where the list has no headings. */
function Order() {
  const { state, update, columns } = useExplorer();
  const offered = Object.entries(orders).filter(([sort]) => ["time", ...columns].includes(sort.slice(1)));
  const current = state.sort ?? "-time";
  const trigger = (
    <Button icon={ArrowDownWideNarrow} look="quiet">
      <span className="tool-label">Order</span>
    </Button>
  );
  return (
    <Menu trigger={trigger}>
      {offered.map(([sort, title]) => (
        <MenuItem
          key={sort}
          icon={sort === current ? Check : undefined}
          onSelect={() => update({ sort: sort === "-time" ? undefined : sort, live: undefined })}
        >
          {title}
        </MenuItem>
      ))}
    </Menu>
  );
}

const tokenFields = [
  "input_tokens",
  "cache_read_tokens",
  "cache_write_tokens",
  "output_tokens",
  "reasoning_tokens",
] as const;

const presentation: Presentation<CallRow> = {
  widths: new Map([
    ["input_tokens", 21],
    ["output_tokens", 14],
    ["cost_usd", 12],
    ["duration_ms", 13],
    ["prompt", 24],
  ]),
  figures: new Set([...tokenFields, "cost_usd", "duration_ms", "first_token_ms"]),
  stripe: ({ status }) => (status === "ok" ? "transparent" : statusColour(status)),
  cell(row, field) {
    if (field === "status") return <Status status={row.status} />;
    if (field === "cost_usd") return <Cost {...spendOf([row])} />;
    if (field === "duration_ms" || field === "first_token_ms") return latencyText(row[field]);
    const tokens = tokenFields.find((name) => name === field);
    if (tokens) return <TokenCount row={row} field={tokens} />;
    if (field !== "prompt") return undefined;
    const aside = row.error_message || [row.customer, row.user].filter(Boolean).join(" · ");
    return (
      <>
        {row.prompt || row.operation}
        {row.prompt_version && <span className="muted">@{row.prompt_version}</span>}
        <span className="muted"> {aside.slice(0, longestText).replace(/\s+/g, " ")}</span>
      </>
    );
  },
};

function TokenCount({ row, field }: { row: CallRow; field: (typeof tokenFields)[number] }) {
  const [count, cached] = [row[field], (row.cache_read_tokens ?? 0) + (row.cache_write_tokens ?? 0)];
  if (count === null) return <span className="muted">–</span>;
  return (
    <>
      {field === "input_tokens" && cached > 0 && <span className="muted">{countText(cached)} cache + </span>}
      {row.estimated && <Estimated />}
      {countText(count)}
      <span className="muted token-kind"> {field.replace(/(put)?_tokens$/, "").replace("_", " ")}</span>
    </>
  );
}

function Heading({ row }: Item<CallRow>) {
  return (
    <>
      <b className="mono ellipsis">{row.model || "no model"}</b>
      <time className="mono muted" dateTime={row.time}>
        {exactTimeText(row.time.replace(/\.\d+/, ""), zonePreference.use())}
      </time>
      <Link
        {...useTargets().call(row)}
        className="button quiet square"
        aria-label="Open as a page"
        title="Open as a page (o)"
      >
        <Maximize2 />
      </Link>
    </>
  );
}

const Fields = ({ row }: { row: CallRow }) => <EventFields row={row} block={longText} />;

function InPanel({ row, part: Part }: { row: CallRow; part: typeof Fields }) {
  return (
    <div className="scroll">
      <div className="detail-body">
        <Part row={row} />
      </div>
    </div>
  );
}
