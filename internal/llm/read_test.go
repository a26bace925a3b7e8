package llm_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/llm"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// reading is one project of an engine that the tests of reads share.
type reading struct {
	*tables
	llm.Store
	t       *testing.T
	project event.ProjectID
	// The scope of a viewer, and of a member.
	viewer, member query.Scope
	at             time.Time // a whole hour, two days ago
}

func TestReads(t *testing.T) {
	t.Parallel()
	shared := newTables(t)
	for i, test := range []struct {
		name string
		run  func(reading)
	}{
		{"unknown is null", unknownIsNull},
		{"a tail shows what is stored", tailShowsWhatIsStored},
		{"sums are exact for any range", sumsAreExact},
		{"a call is read once", callIsReadOnce},
		{"words search bodies", wordsSearchBodies},
		{"bodies are closed to viewers", bodiesAreClosed},
		{"parts are put together", partsArePutTogether},
		{"a conversation shows what is new", conversationShowsWhatIsNew},
		{"a long conversation is cut", longConversationIsCut},
		{"months are those of a zone", monthsAreThoseOfAZone},
	} {
		t.Run(test.name, func(t *testing.T) {
			shared.t = t
			project, now := event.ProjectID(i+1), time.Now()
			viewer := query.NewScope(project, nil, 365*24*time.Hour, now)
			test.run(reading{
				shared, llm.NewStore(shared.Reader, shared.catalog, centAToken{}), t, project,
				viewer, viewer.WithBodies(nil, now.AddDate(0, 0, -30)), now.Add(-48 * time.Hour).Truncate(time.Hour),
			})
		})
	}
}

func (r reading) same(what string, got, want any) {
	r.t.Helper()
	if got, want := fmt.Sprint(got), fmt.Sprint(want); got != want {
		r.t.Errorf("%s\n got %s\nwant %s", what, got, want)
	}
}

func selecting(scope query.Scope, search string) explore.Selection {
	return explore.Selection{Scope: scope, Search: must(query.Parse(search))}
}

func (r reading) rows(scope query.Scope, search string) []*llm.CallRow {
	return must(r.Rows(r.t.Context(), selecting(scope, search), explore.PageRequest{Sort: "time", Limit: 100})).Rows
}

// finds checks the calls that a search lists and counts, by the last digits of their ids.
func (r reading) finds(scope query.Scope, search, want string) {
	r.t.Helper()
	var ids []string
	for _, row := range r.rows(scope, search) {
		ids = append(ids, strings.TrimLeft(row.ID, "0"))
	}
	r.same(search, strings.Join(ids, " "), want)
	r.same("the count of "+search, r.stats(selecting(scope, search), "", "count"), len(ids))
}

// stats spells each group and its values.
func (r reading) stats(selection explore.Selection, by, aggregates string) string {
	request := explore.StatsRequest{By: explore.SplitList(by), Limit: 100}
	for _, text := range explore.SplitList(aggregates) {
		request.Aggregates = append(request.Aggregates, must(explore.ParseAggregate(text)))
	}
	var lines []string
	for _, row := range must(r.Stats(r.t.Context(), selection, request)).Rows {
		var values []string
		for _, field := range request.By {
			values = append(values, asJSON(row.Group[field]))
		}
		for _, aggregate := range request.Aggregates {
			values = append(values, asJSON(row.Values[aggregate.Name]))
		}
		lines = append(lines, strings.Join(values, " "))
	}
	return strings.Join(lines, "; ")
}

func asJSON(value any) string { return string(must(json.Marshal(value))) }

func (r reading) second(n int) time.Time { return r.at.Add(time.Duration(n) * time.Second) }

// assorted returns a call with everything, one that is unpriced, and one without usage.
func (r reading) assorted() []event.Call {
	calls := []event.Call{proxied(r.second(1), 1, 10, 7), proxied(r.second(2), 2, 5, 0), proxied(r.second(3), 3, 0, 0)}
	calls[0].Streamed, calls[0].FirstToken, calls[0].HTTPStatus, calls[0].Key, calls[0].HasReasoning = true, 2_500_000, 200, 4, true
	calls[0].Tags = event.Tags{User: "u", Customer: "c", Conversation: "talk", Prompt: "p", PromptVersion: "1"}
	calls[0].Details, calls[0].Terms = []event.Count{{Name: "web_searches", Count: 2}}, []event.Term{{Name: "service_tier", Value: "flex"}}
	calls[0].Attributes = []event.Attribute{{Key: []byte("team"), Value: event.StringValue([]byte("red"))}}
	calls[1].Model, calls[1].Basis = "unknown", event.Estimated
	calls[2].Model, calls[2].Usage, calls[2].Status, calls[2].ErrorMessage = "down", event.Usage{}, event.CallFailed, "no zebra"
	return calls
}

var assortedSearches = map[string]string{
	"cost_usd:0.07": "1", "cost_usd:>=0": "1", "-cost_usd:*": "2 3", "cost_usd:0": "", "output_tokens:0": "2", "input_tokens:<6": "2", "input_tokens:1*": "1",
	"reasoning_tokens:0": "1", "first_token_ms:<=2.5": "1", "http_status:200": "1", "key_id:*": "1", "streamed:true": "1", "streamed:false": "2 3",
	"estimated:true": "2", "pricing:none": "3", "source:proxy duration_ms:1000": "1 2 3", "status:ERROR": "3", "team:red": "1", `-prompt:""`: "1",
	"id:00000000000000000000000000000002": "2", "error_message:*zebra": "3",
}

func unknownIsNull(r reading) {
	r.loadCalls(callFrame(r.project, r.assorted()...))
	for search, want := range assortedSearches {
		r.finds(r.member, search, want)
	}
	rows, all := r.rows(r.member, ""), selecting(r.member, "")
	r.same("a call without usage", asJSON([]any{rows[2].Cost, rows[2].InputTokens, rows[2].FirstTokenMS, rows[2].HTTPStatus, rows[1].Cost}), "[null,null,null,null,null]")
	r.same("sums", r.stats(all, "model", "sum(cost_usd),sum(output_tokens),sum(reasoning_tokens),count(cost_usd)"), `"gpt-5" 0.07 7 0 1; "down" null null null 0; "unknown" null 0 null 0`)
	r.same("other figures", r.stats(all, "", "sum(cost_usd),avg(input_tokens),min(cost_usd),p50(first_token_ms),distinct(key_id),distinct(user)"), "0.07 7.5 0.07 2.5 1 1")
	r.same("percentiles", r.stats(all, "model", "p0(first_token_ms),p100(first_token_ms),sum(http_status)"), `"gpt-5" 2.5 2.5 200; "down" null null null; "unknown" null null null`)
	r.same("two of one field", r.stats(all, "", "p100(input_tokens),p50(duration_ms),p0(input_tokens)"), "10 1000 5")
	r.same("by user", r.stats(all, "user", "sum(cost_usd),ratio(estimated:true)"), `"u" 0.07 0; "" null 0.5`)
	r.same("groups", r.stats(all, "streamed,http_status,cost_usd", "count"), "false null null 2; true 200 0.07 1")
	r.same("nothing", r.stats(selecting(r.member, "model:none"), "", "sum(cost_usd)"), "0")
	for sort, want := range map[string]string{"-cost_usd": "gpt-5", "cost_usd": "gpt-5", "input_tokens": "unknown"} {
		r.same("the first by "+sort, must(r.Rows(r.t.Context(), all, explore.PageRequest{Sort: sort, Limit: 1})).Rows[0].Model, want)
	}
	fields := must(r.Fields(r.t.Context(), all, "_tokens", 100)).Rows
	r.same("the rarest field", fields[len(fields)-1], explore.FieldCount{Name: "reasoning_tokens", Count: 1})
	call := must(r.Call(r.t.Context(), rows[0].ID, r.member.Before(r.at), r.member))
	r.same("one call", asJSON([]any{call.Usage, call.Quote.Total, call.Said}), `[{"details":{"web_searches":2},"terms":{"service_tier":"flex"},"extra":[]},0.07,{"bodies":"absent"}]`)
	r.same("the quote of an unpriced call", asJSON(must(r.Call(r.t.Context(), rows[1].ID, r.member)).Quote), `{"cost_usd":null,"priced":false,"approximate":false}`)
}

func tailShowsWhatIsStored(r reading) {
	frame := callFrame(r.project, r.assorted()...)
	r.loadCalls(frame)
	for _, scope := range []query.Scope{r.member, r.viewer} {
		var arrived []*llm.CallRow
		r.same("the error", r.FrameRows(frame.Payload, func(row *llm.CallRow) bool {
			r.Foresee(scope, row)
			arrived = append(arrived, row)
			return true
		}), nil)
		for search := range assortedSearches {
			matched := slices.DeleteFunc(slices.Clone(arrived), func(row *llm.CallRow) bool { return !query.Match(must(query.Parse(search)), row) })
			r.same(search, asJSON(matched), asJSON(r.rows(scope, search)))
		}
	}
}

func sumsAreExact(r reading) {
	random := rand.New(rand.NewPCG(1, 2))
	instant := func() time.Time { return r.at.Add(time.Duration(random.Int64N(int64(5 * time.Hour)))) }
	calls := make([]event.Call, 3000)
	for i := range calls { // their sum has more digits than a float
		calls[i] = proxied(instant(), uint64(i+1), 1<<50+random.Int64N(1000), random.Int64N(1000))
	}
	r.loadCalls(callFrame(r.project, calls...))
	for round := range 12 {
		from, to := instant(), instant()
		if round%3 == 0 {
			from, to = from.Truncate(time.Hour), to.Truncate(time.Minute)
		}
		if to.Before(from) {
			from, to = to, from
		}
		var count, input, output int64
		for _, call := range calls {
			if from.UnixNano() <= call.Time && call.Time < to.UnixNano() {
				count, input, output = count+1, input+call.Input, output+call.Output
			}
		}
		r.same(fmt.Sprint(from, to), r.stats(selecting(r.viewer.Since(from).Before(to), ""), "", "count,sum(input_tokens),sum(cost_usd)"),
			fmt.Sprint(count, input, event.Money(output)*event.Dollar/100))
	}
}

func callIsReadOnce(r reading) {
	var (
		proxies, spans []event.Call
		bodies         []event.Body
	)
	for i := range uint64(3) { // the last is in a part of an hour
		call := proxied(r.second(int(i)*3600+10), i+1, 10+int64(i), 1)
		call.ResponseID, call.User, call.Conversation = fmt.Sprint("response", i), "proxied", "talk"
		span := spanned(call, i+1, 7, 0)
		span.User = "spanned"
		proxies, spans, bodies = append(proxies, call), append(spans, span), append(bodies, chat(span, asks(fmt.Sprint("word", i)), ""))
	}
	r.loadCalls(callFrame(r.project, proxies[0], spans[1], spans[2]))
	r.loadCalls(callFrame(r.project, spans[0], proxies[1], proxies[2]))
	r.loadBodies(bodyFrame(r.project, bodies...))
	r.want(fmt.Sprintf("SELECT count() FROM llm_calls WHERE project = %d AND standing = %d", r.project, schema.Retracts), "2")

	scope := r.member.Since(r.at).Before(r.second(9000))
	r.finds(scope, "", "1 2 3")
	r.finds(scope, "source:span", "")
	for _, aggregates := range []string{"count,sum(cost_usd)", "count,sum(cost_usd),avg(input_tokens)"} {
		for by, group := range map[string]string{"source": "proxy", "user": "proxied"} {
			r.same(aggregates, strings.TrimSuffix(r.stats(selecting(scope, ""), by, aggregates), " 11"), asJSON(group)+" 3 0.03")
		}
	}
	hourly := explore.StatsRequest{By: []string{"source"}, Aggregates: []explore.Aggregate{explore.Count("count", nil)}, Step: time.Hour, Limit: 10}
	r.same("the points of a chart", len(must(r.Stats(r.t.Context(), selecting(scope, ""), hourly)).Rows), 3)
	for i, span := range spans {
		trace := event.HexID(span.TraceID[:])
		r.finds(scope, "trace_id:"+trace, fmt.Sprint(i+1))
		r.finds(scope, fmt.Sprint("word", i), fmt.Sprint(i+1))
		call := must(r.Call(r.t.Context(), event.HexID(span.ID[:]), r.member))
		r.same("the call of a span's id", []string{call.ID, call.TraceID, call.SpanID, spell(call.Body.Conversation.Input)},
			[]string{event.HexID(proxies[i].ID[:]), trace, event.HexID(span.SpanID[:]), fmt.Sprint("word", i)})
	}
	r.same("the turns", len(must(r.Thread(r.t.Context(), selecting(scope, ""), "talk")).Calls), 3)
}

func chat(call event.Call, request, answer string) event.Body {
	return event.Body{
		Time: call.Time, Call: call.ID, Dialect: "openai-chat", Request: []byte(request),
		Response: []byte(`{"choices":[{"message":{"role":"assistant","content":` + asJSON(answer) + `}}]}`),
	}
}

func asks(text string) string { return `{"messages":[{"role":"user","content":` + asJSON(text) + `}]}` }

func wordsSearchBodies(r reading) {
	calls := append(r.assorted(), proxied(r.at.AddDate(0, 0, -40), 4, 1, 1))
	r.loadCalls(callFrame(r.project, calls...))
	r.loadBodies(bodyFrame(r.project,
		chat(calls[0], asks("Where is\norder A-17, «Ωmega»?"), "It left Zürich."), chat(calls[1], asks("Reorder 100% of it"), "Where to?"), chat(calls[3], asks("order"), "")))
	for search, want := range map[string]string{
		"order": "1", "*order": "1 2", "ord*": "1", "where": "1 2", "where zÜRICH": "1", "ωMEGA": "1", `"order a-17"`: "1", `"a-17 order"`: "", `"100%"`: "2",
		"where -order": "2", "-where": "4 3", "order OR model:down": "1 3", "content": "", "message:*": "1 2", `message:~"a-[0-9]+"`: "1",
	} {
		r.finds(r.member, search, want)
	}
	r.same("a ratio", r.stats(selecting(r.member.Since(r.at), "-model:down"), "", "ratio(order)"), "0.5")
	r.same("an expired body", must(r.Call(r.t.Context(), event.HexID(calls[3].ID[:]), r.member)).Bodies, "absent")
	found := must(r.Find(r.t.Context(), r.member, query.ParseID("A-17"), time.Minute))
	r.same("finds", len(found.Fields), 1)
}

func ofService(service string, frame func(*event.FrameWriter), project event.ProjectID) spool.ProjectFrame {
	return frameWith(project, func(w *event.FrameWriter) {
		w.SetOrigin(&event.Origin{Service: []byte(service)})
		frame(w)
	})
}

func bodiesAreClosed(r reading) {
	for i, service := range []string{"shop", "bank"} {
		call := proxied(r.second(i), uint64(i+1), 1, 1)
		call.Conversation, call.ErrorMessage = "talk", "cannot read zebra"
		r.loadCalls(ofService(service, func(w *event.FrameWriter) { w.AppendCall(&call, nil) }, r.project))
		r.loadBodies(ofService(service, func(w *event.FrameWriter) { w.AppendBody(new(chat(call, asks("zebra"), "zebra"))) }, r.project))
	}
	confined := query.NewScope(r.project, []string{"shop"}, 365*24*time.Hour, time.Now()).WithBodies(nil, r.at)
	for scope, want := range map[*query.Scope]string{&r.member: "1 2", &confined: "1", new(r.viewer.WithBodies([]string{"bank"}, r.at)): "2", &r.viewer: ""} {
		if scope != &r.viewer {
			r.finds(*scope, "zebra", want)
		}
		r.finds(*scope, "error_message:*zebra", want)
		var shown []string
		for _, turn := range must(r.Thread(r.t.Context(), selecting(*scope, ""), "talk")).Calls {
			call := must(r.Call(r.t.Context(), turn.ID, *scope))
			if strings.Contains(asJSON([]any{turn, call}), "zebra") {
				shown = append(shown, strings.TrimLeft(turn.ID, "0"))
			} else {
				r.same("the state", turn.Bodies+" "+call.Bodies, "hidden hidden")
			}
		}
		r.same("the calls shown in full", strings.Join(shown, " "), want)

		open := 0
		r.same("the error", r.Store.Reader.Read(r.t.Context(), scope.Lock(), clickhouse.Statement{Name: "all", SQL: "SELECT id FROM " + schema.Bodies.Name},
			func(clickhouse.Row) error { open++; return nil }), nil)
		r.same("the bodies that the row policy opens", open, len(shown))
	}
	for _, search := range []string{"zebra", "-absent", "message:*", "model:x OR zeb*", "message:~z"} {
		_, err := r.Rows(r.t.Context(), selecting(r.viewer, search), explore.PageRequest{Limit: 1})
		r.same("a viewer is refused "+search, errors.Is(err, query.ErrBodiesHidden), true)
	}
	_, err := r.Values(r.t.Context(), selecting(r.member, ""), "message", "", 10)
	r.same("the values of bodies", err, query.ErrBodiesNotField)
	r.same("a viewer's groups", r.stats(selecting(r.viewer, ""), "error_message", "count"), `"" 2`)
	r.same("a viewer's finds", must(r.Find(r.t.Context(), r.viewer, query.ParseID("zebra"), time.Minute)).Fields, []explore.FieldFinds{})
}

func partsArePutTogether(r reading) {
	call := spanned(proxied(r.at, 0, 1, 1), 1, 1, 0)
	part := func(second int, request, response string) event.Body {
		return event.Body{Time: r.second(second).UnixNano(), Call: call.ID, Dialect: "messages", Request: []byte(request), Response: []byte(response)}
	}
	says := func(role, text string) string {
		return fmt.Sprintf(`{"role":%q,"parts":[{"type":"text","content":%q}]}`, role, text)
	}
	second := part(1, `{"messages":[`+says("user", "<b>")+`]}`, "")
	r.loadBodies(bodyFrame(r.project, part(90, "", `{"messages":[`+says("assistant", "c")+`]}`), second))
	r.loadBodies(bodyFrame(r.project, part(0, `{"messages":[`+says("system", "a")+`],"parameters":{"seed":1}}`, ""), second))
	r.loadCalls(callFrame(r.project, call))
	body := must(r.Call(r.t.Context(), event.HexID(call.ID[:]), r.member)).Body
	r.same("the request", body.Request, `{"messages":[`+says("system", "a")+","+says("user", "<b>")+`],"parameters":{"seed":1}}`)
	r.same("the conversation", spell(body.Conversation.Input)+" > "+spell(body.Conversation.Output), "a <b> > c")
	r.same("by its span", asJSON(must(r.SaidInSpan(r.t.Context(), call.TraceID, call.SpanID, r.member)).Body), asJSON(body))
	r.same("another span", must(r.SaidInSpan(r.t.Context(), call.TraceID, [8]byte{9}, r.member)).Bodies, "absent")
}
