import { useNavigate, useSearch } from "@tanstack/react-router";
import { useRef, useState } from "react";
import { api } from "../api/client";
import { forgetEvents } from "../api/queries";
import { useProject } from "../api/session";
import { suggesterOf } from "../explore/suggestions";
import { SearchBar } from "../search/SearchBar";
import { now } from "../time/clock";
import { Period } from "../time/Period";
import { hour, type RangeText, rangeText, resolveRange } from "../time/range";
import { TimePicker } from "../time/TimePicker";
import { Captioned, Checkbox, Field, Form, Select } from "../ui/Form";
import { Section } from "../ui/Section";
import { Segments } from "../ui/Segments";
import { keyOf } from "../ui/text";
import { Confirm } from "./Confirm";
import { erasable, type Request } from "./erasure";
import { signalText } from "./Outcome";

const kinds = { search: "A search", customer: "A customer" };

const anHourTo = (to: number) => ({ from: to - hour, to });

/** The address only starts the form off. What is typed stays out of it, and so out of the browser's history. */
export function Order() {
  const { id: project, name } = useProject();
  const [address, navigate] = [useSearch({ strict: false }), useNavigate()];
  const [kind, setKind] = useState<keyof typeof kinds>(address.customer ? "customer" : "search");
  const [customer, setCustomer] = useState(address.customer ?? "");
  const [q, setQ] = useState(address.q ?? "");
  const [signal, setSignal] = useState(keyOf(erasable, address.signal) ?? "all");
  const [period, setPeriod] = useState<RangeText | undefined>(
    address.from ? { from: address.from, to: address.to } : undefined,
  );
  const [request, setRequest] = useState<Request>();
  const frame = useRef<HTMLDivElement>(null);

  const preview = () => {
    if (kind === "customer") return setRequest({ customer });
    // The ends are fixed here, so that what is erased is what was counted.
    const range = period && resolveRange(period, now());
    if (period && !range) throw new Error("the time range cannot be read; choose it again");
    if (!range && !q.trim()) throw new Error("give a search, a time range or both");
    setRequest({ q: q.trim(), signal, ...(range && rangeText(range)) });
  };
  const erase = async () => {
    const { id } = await api.post("/projects/{project}/erasures", { project }, request);
    setRequest(undefined);
    setQ("");
    setCustomer("");
    setPeriod(undefined); // alone, it would mean everything in that time
    forgetEvents();
    await navigate({ to: ".", search: { erasure: String(id) }, replace: true });
  };

  const suggester = suggesterOf({
    signal: { name: signal === "all" || signal === "metrics" ? "logs" : signal },
    select: (q) => ({ project, q, from: "now-1d" }),
  });
  return (
    <Section
      title="Erase data"
      lead="Deletes it for good, wherever the server holds it. You see what that comes to before anything goes."
      action={<Segments label="What to erase" value={kind} options={kinds} onChange={setKind} />}
      padded
    >
      <div className="erasure-order" ref={frame}>
        <Form submit="Preview…" local onSubmit={preview}>
          {kind === "customer" ? (
            <Field
              label="Customer"
              required
              autoComplete="off"
              value={customer}
              onChange={({ target }) => setCustomer(target.value)}
              hint="Their exact name, as it is sent. All that is theirs goes, in every environment."
            />
          ) : (
            <>
              <Select
                label="In"
                options={erasable}
                value={signal}
                onChange={({ target }) => setSignal(keyOf(erasable, target.value) ?? "all")}
              />
              <Captioned label="Matching">
                <SearchBar
                  label="Matching"
                  placeholder="As in: user.id:4711"
                  suggester={suggester}
                  value={q.trim()}
                  onType={setQ}
                  onSubmit={(text) => (text ? frame.current?.querySelector("form")?.requestSubmit() : setQ(""))}
                />
              </Captioned>
              <div className="row wrap erasure-period">
                <Checkbox
                  checked={Boolean(period)}
                  onChange={({ target }) => setPeriod(target.checked ? { from: "now-24h" } : undefined)}
                >
                  Only within a time range
                </Checkbox>
                {period && (
                  <TimePicker
                    value={period}
                    range={resolveRange(period, now()) ?? anHourTo(now())}
                    onChange={setPeriod}
                  />
                )}
              </div>
            </>
          )}
        </Form>
      </div>
      {request && (
        <Confirm
          title={`Erase from ${name}?`}
          request={request}
          word="erase"
          submit="Erase"
          onConfirm={erase}
          onClose={() => setRequest(undefined)}
        >
          <Target {...request} />
          <p className="muted">
            All of the project's export files go too, as do the sample lines in its alerts' notices.
          </p>
        </Confirm>
      )}
    </Section>
  );
}

function Target({ customer, q, signal, from, to }: Request) {
  if (customer) {
    return (
      <p>
        All that belongs to the customer <code>{customer}</code>.
      </p>
    );
  }
  return (
    <p>
      {q ? (
        <>
          What matches <code>{q}</code>
        </>
      ) : (
        <b>Everything</b>
      )}{" "}
      in {signalText(signal)}. <Period from={from} to={to} />.
    </p>
  );
}
