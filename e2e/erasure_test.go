package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

type erasureCounts []struct {
	Code  string
	Count int
}

func (all erasureCounts) byCode() map[string]int {
	counts := map[string]int{}
	for _, c := range all {
		if c.Count > 0 {
			counts[c.Code] = c.Count
		}
	}
	return counts
}

type erasureReply struct {
	ID                 int
	State, Step, Cause string
	Erases             erasureCounts
	Receipt            struct {
		Erased  erasureCounts
		Remains []struct{ Code, Text string }
	}
}

func (e erasureReply) remnant(code string) string {
	for _, r := range e.Receipt.Remains {
		if r.Code == code {
			return r.Text
		}
	}
	return ""
}

func previewErasure(p *harness.Project, request fields) map[string]int {
	var preview erasureReply
	p.Call(http.MethodPost, "/erasures/preview", harness.JSON(request)).Into(&preview)
	return preview.Erases.byCode()
}

// waitErased asks the organisation, which still knows an erasure once its project is gone.
func waitErased(t *testing.T, p *harness.Project, ordered harness.Reply) (e erasureReply) {
	t.Helper()
	ordered.Into(&e)
	defer func() { t.Helper(); equal(t, "the erasure's state", e.State+e.Step+e.Cause, "done") }()
	harness.Wait(t, "the erasure's end", func() bool {
		e = erasureReply{ID: e.ID}
		p.Do(harness.Request{Method: http.MethodGet, Path: fmt.Sprint("/api/v1/erasures/", e.ID), Secret: p.Token}).Into(&e)
		return e.State == "done" || e.State == "failed"
	})
	return e
}

func erase(t *testing.T, p *harness.Project, request fields) erasureReply {
	t.Helper()
	return waitErased(t, p, p.Call(http.MethodPost, "/erasures", harness.JSON(request)))
}

// sendPerson sends a record of every signal, each of which has the name in several places. n must be the person's own.
func sendPerson(t *testing.T, p *harness.Project, name string, n int, at time.Time) {
	t.Helper()
	named := fields{"customer.id": name}
	p.Send(harness.JSON(fields{"time": stamp(at), "service": "shop", "message": "paid by " + name, "customer.id": name, "cart." + name + ".total": n}))
	p.SendSpans(spansFrom(fields{"service.name": "shop", "host.name": name},
		serverSpan(n, n, at, time.Second, fields{"name": "greet " + name, "attributes": keyValues(named)}),
		modelSpan(n+1, at, "gpt-4o", fields{
			"customer.id": name, "gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 0,
			"gen_ai.input.messages": `[{"role":"user","parts":[{"type":"text","content":"I am ` + name + `"}]}]`,
		})))
	for _, fingerprint := range []string{"shared", name} {
		raise(p, "", fields{
			"timestamp": stamp(at), "fingerprint": []string{fingerprint}, "user": fields{"id": name},
			"tags": fields{"service": "shop", "customer.id": name}, "exception": []fields{{"type": "Declined", "value": "card of " + name}},
		})
	}
	sendCustomerEvents(t, p,
		customerEvent(fmt.Sprint(n, "a"), "failed", fields{"time": stamp(at), "customer": name, "message": "sorry " + name}),
		customerEvent(fmt.Sprint(n, "b"), "succeeded", fields{"time": stamp(at), "customer": name, "type": "export"}))
	p.Do(metricsExport(p, gaugeOf("seats", numberAt(at, n, named)))).OK()
}

// onePerson is what sendPerson sends.
func onePerson(times int, more map[string]int) map[string]int {
	all := map[string]int{"logs": times, "spans": 2 * times, "errors": 2 * times, "llm": times, "activity": 2 * times, "metrics": times}
	for code, count := range more {
		all[code] = count
	}
	return all
}

func TestErasureLeavesNoByte(t *testing.T) {
	harness.NeedsEmbedded(t)
	t.Parallel()
	app := suite.Start(t, harness.Options{Args: []string{"--outbound-allow", "127.0.0.1"}})
	p, doomed, recently := app.Project, app.NewProject("doomed"), time.Now().Add(-2*time.Minute)
	app.WaitReadable()
	watch := newAlert(t, p, fields{"by": "customer.id", "above": 0, "window": "1h", "keep_firing": "1h"})
	sendPerson(t, p, "zelda", 10, recently.Add(-time.Second)) // so the shared issue is named after her
	sendPerson(t, p, "yvonne", 20, recently)
	sendPerson(t, p, "yvonne", 30, recently.Add(-48*time.Hour))
	sendPerson(t, p, "norah", 40, recently)
	sendPerson(t, doomed, "xanthe", 10, recently)
	p.Mint("yvonne", "{}").Call(http.MethodPut, "debug", `{"hours":1}`).OK()
	p.Create("/llm/budgets", fields{"scope": "customer", "customer": "yvonne", "period": "day", "limit_usd": 1})
	neverResolved := harness.StartWebhook(t)
	doomed.Create("/alerts", fields{"name": "kept in the audit log", "q": "xanthe", "above": 0, "every": "1s", "window": "10m", "webhook": neverResolved.URL})
	doomed.Mint("xanthe", "{}")
	app.WaitLoaded()
	doomed.WaitLoaded()
	harness.Wait(t, "a notice of each", func() bool { return len(watch.hook.Calls()) >= 3 && len(neverResolved.Calls()) > 0 })
	waitAnswer(t, p, "count(seats)", numbers{"{}": 3})
	holders := func(word string) []string { return holdersOf(t, word, filesUnder(t, app.Data())) }
	contains(t, "the files that have a name", strings.Join(holders("zelda"), " "), "control.db", "data.bin")
	cost := func() any { return p.Get("/llm/stats", "agg=sum(cost_usd),count").Body }

	search := fields{"q": "customer.id:zelda OR customer:zelda"}
	equal(t, "the preview", previewErasure(p, search), onePerson(1, nil))
	done := erase(t, p, search)
	equal(t, "what the search erased", done.Receipt.Erased.byCode(), onePerson(1, map[string]int{"issues": 1, "notifications": 1, "alert_entries": 3}))
	equal(t, "the files that have what was searched for", holders("zelda"), nil)
	contains(t, "the hook's last notice", watch.hook.Calls()[len(watch.hook.Calls())-1].Body, "zelda", "its events were erased")
	for _, issue := range issueRows(p, "q=norah") {
		equal(t, "the events and users of her own issue", []int{issue.Count, issue.Users}, []int{1, 1})
	}

	p.Send(`{"message":"a word with yvonne"}`)
	report := p.CLI("erase", "--customer", "yvonne", "--yes").Succeed(t)
	contains(t, "the verb's receipt", report, "4  activity events", "1  LLM budgets", "another field or in their text (logs: 1)", "backup")
	lacks(t, "the verb's receipt", report, "yvonne")
	contains(t, "the verb's preview", p.CLI("erase", "--signal", "logs", "yvonne").Succeed(t), "1  logs")
	equal(t, "what is left of the customer", erase(t, p, fields{"q": "yvonne", "signal": "logs"}).Receipt.Erased.byCode(), map[string]int{"logs": 1})
	equal(t, "the files that have the customer", holders("yvonne"), nil)

	harness.Check(t, app.Engine().Signal(syscall.SIGSTOP)) // so that these are loaded once their project is gone
	sendPerson(t, doomed, "xanthe", 20, recently)
	deletion := doomed.Call(http.MethodDelete, "", "")
	harness.Check(t, app.Engine().Signal(syscall.SIGCONT))
	doomed.Do(doomed.Ingestion(`{"message":"xanthe"}`)).Problem(http.StatusUnauthorized, "unauthorized")
	doomed.Get("/logs").Problem(http.StatusNotFound, "no_such_project")
	equal(t, "what the deletion erased", waitErased(t, p, deletion).Receipt.Erased.byCode(), onePerson(2, nil))
	equal(t, "the files that have the project's data", holders("xanthe"), nil)

	sendPerson(t, p, "norah", 50, time.Now())
	app.WaitLoaded()
	equal(t, "all that is left", previewErasure(p, fields{"project": true}), onePerson(2, nil))
	equal(t, "the logs that a key finds", p.Count("q=cart.norah.total:*"), 2)
	rollupsAgree(t, p, p.Spans("from=now-3d"), "from=now-3d")
	contains(t, "the cost", fmt.Sprint(cost()), `"count":2`, "0.005")
	waitAnswer(t, p, "sum(seats)", numbers{"{}": 50})
	equal(t, "the feed", customerColumn(p.Mint("norah", "{}").Get("activity"), "id"), []string{"50a", "40a"})
	equal(t, "the erased customer's notifications", customerColumn(p.Get("/customers/zelda/notifications"), "kind"), nil)
	for _, issue := range issueRows(p) {
		equal(t, "an issue's title, events and users", []any{issue.Title, issue.Count, issue.Users}, []any{"Declined: card of norah", 2, 1})
	}
	equal(t, "issues", len(issueRows(p)), 2)
	equal(t, "the next project's id", app.NewProject("next").ID, doomed.ID+1)
}

func TestErasureSurvivesKillsAndReplays(t *testing.T) {
	t.Parallel()
	k := harness.NewKafka(t)
	topic := k.NewTopic(1)
	app, server := startExternal(t, k.Args(topic)...)
	p := app.Project
	server.SQL("ALTER TABLE log_events ADD CONSTRAINT picky CHECK service != 'poison'")
	k.Produce(harness.Records(topic, 1, `{"message":"norah read"}`, `{"message":"zelda read"}`, `{"message":"norah too"}`)...)
	p.Send(`{"service":"poison","message":"zelda aside","zelda":1}`, `{"service":"poison","message":"norah aside"}`)
	for _, name := range []string{"zelda", "zelda", "norah"} {
		raise(p, name, fields{"fingerprint": []string{"shared"}})
	}
	k.WaitCommitted(topic, 3)
	app.WaitLoaded()
	equal(t, "the preview", previewErasure(p, fields{"q": "zelda"}), map[string]int{"logs": 1, "errors": 2, "set_aside": 1})
	p.Call(http.MethodDelete, "", "").Problem(http.StatusConflict, "project_in_use")

	server.SQL("SYSTEM STOP MERGES error_events")
	server.Proxy.Cut()
	p.Send(`{"message":"zelda spooled"}`)
	ordered := p.Call(http.MethodPost, "/erasures", `{"q":"zelda"}`)
	app.Kill()
	server.Proxy.Mend()
	app.Restart()
	mutations := func() []string { return server.SQL("SELECT table FROM system.mutations") }
	harness.Wait(t, "the mutation of errors", func() bool { return fmt.Sprint(mutations()) == "[error_events]" })
	app.Kill()
	server.SQL("SYSTEM START MERGES error_events")
	app.Restart()
	done := waitErased(t, p, ordered)
	equal(t, "what was erased", done.Receipt.Erased.byCode(), map[string]int{"logs": 2, "errors": 2, "set_aside": 1})
	contains(t, "what remains", done.remnant("kafka")+done.remnant("clickhouse_logs"), "topics", "server's own logs")
	equal(t, "the mutations that ClickHouse remembers", mutations(), nil)
	equal(t, "the files that have it", holdersOf(t, "zelda", filesUnder(t, app.Data())), nil)
	issue := only(t, issueRows(p))
	equal(t, "the issue", []any{issue.Title, issue.Count}, []any{"norah", 1})

	server.SQL("ALTER TABLE log_events DROP CONSTRAINT picky")
	equal(t, "records replayed", replay(p), 1)
	startReplay(t, p, topic, "now-1h", "now")
	equal(t, "Kafka's records replayed", waitReplayed(t, p).Replay.Records, 2)
	equal(t, "all logs, and those that stay", []int{p.Count(), p.Count("q=norah")}, []int{3, 3})
}

func TestErasureTakesWhatTheSearchFinds(t *testing.T) {
	t.Parallel()
	p, now := withProvider(t, readableProject(t), answerChat), time.Now()
	p.Do(p.chat("")).OK()
	p.SendSpans(spansOf("shop",
		modelSpan(1, now, "gpt-4o", fields{"gen_ai.response.id": "chatcmpl-7", "gen_ai.usage.input_tokens": 12}), // an echo of the proxied call
		modelSpan(2, now, "gpt-4o", fields{"gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 0}),
		serverSpan(3, 3, now, time.Minute), serverSpan(4, 4, now, time.Second), serverSpan(5, 5, now, time.Second)))
	p.Send(`{"message":"kept","price":0.5}`, `{"message":"dear","price":0.75}`, `{"message":"dear but kept","price":9,"keep":true}`)
	raise(p.Project, "Parcel", nil)
	raise(p.Project, "Kept", nil)
	p.WaitLoaded()
	issues := issueRows(p.Project)
	p.Call(http.MethodPost, "/issues/merge", harness.JSON(fields{"ids": []int{issues[0].ID, issues[1].ID}})).OK()

	search := fields{"q": "parcel OR duration_ms:>=59000 OR trace_id:" + traceID(4) + " OR (price:>0.5 -keep:true)"}
	want := map[string]int{"logs": 1, "spans": 2, "errors": 1, "llm": 1}
	equal(t, "the preview", previewErasure(p.Project, search), want)
	equal(t, "what was erased", erase(t, p.Project, search).Receipt.Erased.byCode(), want)
	equal(t, "the logs", p.Messages(), []string{"kept", "dear but kept"})
	equal(t, "the cost of the other call", p.totalCost(), "0.0025")
	rollupsAgree(t, p.Project, waitSpans(t, p.Project, 3))
	issue := only(t, issueRows(p.Project))
	equal(t, "the merged issue", []any{issue.Title, issue.Count}, []any{"Kept", 1})
	lacks(t, "its page", p.Get(fmt.Sprint("/issues/", issue.ID)).Body, "Parcel")

	// Rollups have all that this search tests, and the span's minute has ended while its day has not.
	p.SendSpans(spansOf("parcels", serverSpan(6, 6, now.Add(-2*time.Minute), time.Second)))
	done := erase(t, p.Project, fields{"q": "service:parcels", "signal": "spans"})
	rollupsAgree(t, p.Project, waitSpans(t, p.Project, 3), "from=now-3d")
	equal(t, "the aggregates that remain", done.remnant("aggregates"), "")
}

func testErasureReachesTheBucket(t *testing.T, s3 *harness.S3) {
	harness.NeedsEmbedded(t)
	app := suite.Start(t, harness.Options{Args: s3.TierArgs("erased", "1d")})
	old := time.Now().Add(-72 * time.Hour)
	app.Send(lineAt(old, "zelda was here"), lineAt(old, "norah was here"), lineAt(old.Add(time.Second), "zelda left"))
	harness.Wait(t, "the move", func() bool { return len(holdersOf(t, "zelda", s3.Objects(t, "erased"))) > 0 })
	equal(t, "the rows, read through the cache", app.Count("q=zelda"), 2)

	within := fields{"q": "zelda", "signal": "logs", "to": stamp(old.Add(time.Second))}
	equal(t, "what a range erased", erase(t, app.Project, within).Receipt.Erased.byCode(), map[string]int{"logs": 1})
	equal(t, "the rows that are left", app.Messages(), []string{"norah was here", "zelda left"})
	erase(t, app.Project, fields{"q": "zelda", "signal": "logs"})
	equal(t, "the objects and files that have it", append(holdersOf(t, "zelda", s3.Objects(t, "erased")), holdersOf(t, "zelda", filesUnder(t, app.Data()))...), nil)
	equal(t, "the row that stays", app.Messages(), []string{"norah was here"})
}

func TestErasureRefusesWhatIsUnclear(t *testing.T) {
	t.Parallel()
	p := readableProject(t)
	for _, route := range []string{"/erasures", "/erasures/preview"} {
		for _, body := range []string{
			`{}`, `{"q":" * "}`, `{"q":"* AND *"}`, `{"q":"\u00a0"}`, `{"signal":"logs"}`, `{"query":"a"}`, `{"q":"a","signal":"log"}`, `{"customer":"a","q":"b"}`,
			`{"customer":"a","from":"now-1h"}`, `{"project":true,"q":"a"}`, `{"q":"a","from":"now","to":"now"}`, `{"q":"message:>5"}`, `{"from":"now+1d"}`,
		} {
			p.Call(http.MethodPost, route, body).Problem(http.StatusUnprocessableEntity, "invalid_request")
		}
		p.Call(http.MethodPost, route, `{"q":"a:("}`).Problem(http.StatusBadRequest, "invalid_search")
		p.Call(http.MethodPost, route, `{"q":"a","to":"soon"}`).Problem(http.StatusBadRequest, "invalid_request")
	}
	p.Call(http.MethodPost, "/erasures", `{"project":true}`).Problem(http.StatusUnprocessableEntity, "invalid_request")
	for _, args := range [][]string{{"erase", "", "--from=now-1h", "--yes"}, {"erase", "--whole-project", "--yes"}} {
		equal(t, fmt.Sprint("the status of ", args), p.CLI(args...).Wait(t), 1)
	}
	equal(t, "the erasures", customerColumn(p.Get("/erasures"), "id"), nil)
}
