import { useNavigate, useParams, useSearch } from "@tanstack/react-router";
import { Search } from "lucide-react";
import { valueText } from "../api/json";
import { useProject } from "../api/session";
import { EventFields } from "../explore/EventFields";
import { FieldUseContext } from "../explore/FieldList";
import { isSearchable } from "../explore/fields";
import { longText } from "../logs/Message";
import { term } from "../search/edit";
import { exactTimeText, zonePreference } from "../time/format";
import { Found } from "../ui/Found";
import { useTitle } from "../ui/hooks";
import { MenuItem } from "../ui/Menu";
import { Tabs } from "../ui/Segments";
import { keyOf } from "../ui/text";
import { Facts, Failure, Links, useCallKeys } from "./call/About";
import { Bill } from "./call/Bill";
import { Exchange, Offered, RawBodies } from "./call/CallDetails";
import { type Call, useCall } from "./call/call";
import { LlmNav } from "./LlmNav";
import { useTargets, weekAround } from "./links";
import { calls } from "./signal";

export function CallPage() {
  const { call: id = "" } = useParams({ strict: false });
  const query = useCall(id, useSearch({ strict: false }).time);
  useTitle(query.data?.model, "LLM call", useProject().name);
  useCallKeys(query.data);
  return (
    <>
      <LlmNav />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <main className="scroll call-page" tabIndex={0}>
        <Found query={query} noun="call">
          {(call) => <Shown key={call.id} call={call} />}
        </Found>
      </main>
    </>
  );
}

const tabs = { messages: "Messages", raw: "Raw", fields: "Fields" };

function Shown({ call }: { call: Call }) {
  const [navigate, targets] = [useNavigate(), useTargets()];
  const tab = keyOf(tabs, useSearch({ strict: false }).tab) ?? "messages";
  const actions = (field: string, value: unknown) =>
    isSearchable(value) && (
      <MenuItem
        icon={Search}
        onSelect={() => navigate(targets.calls({ ...weekAround(call.time), q: term(field, valueText(value)) }))}
      >
        Search calls for this value
      </MenuItem>
    );
  return (
    <div className="call-columns">
      <div className="stack call-head">
        <div className="row wrap">
          <h1>{call.model || "A call without a model"}</h1>
          <p className="muted">
            {call.operation} by {call.service || "no service"}
            {call.environment && ` in ${call.environment}`},{" "}
            <time dateTime={call.time}>{exactTimeText(call.time.replace(/\.\d+/, ""), zonePreference.use())}</time>
          </p>
        </div>
        <Facts row={call} />
        <Links row={call} />
        <Failure row={call} />
      </div>
      <div className="call-main">
        <Tabs
          label="Views"
          value={tab}
          options={tabs}
          onChange={(tab) => navigate({ to: ".", search: (current) => ({ ...current, tab }), replace: true })}
        >
          <div className="stack">
            {tab === "messages" && <Exchange {...call} />}
            {tab === "raw" && <RawBodies row={call} />}
            {tab === "fields" && (
              <FieldUseContext value={{ signal: calls, actions }}>
                <EventFields row={call} block={longText} />
              </FieldUseContext>
            )}
          </div>
        </Tabs>
      </div>
      <div className="stack call-side">
        <Bill call={call} />
        {call.body && <Offered said={call.body.conversation} />}
      </div>
    </div>
  );
}
