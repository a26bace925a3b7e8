package sentry_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/operation"
	"github.com/plimsoll/plimsoll/internal/spool"
)

func lines(all ...string) string { return strings.Join(all, "\n") }

func item(itemType, payload string) string {
	return fmt.Sprintf("{\"type\":%q,\"length\":%d}\n%s", itemType, len(payload), payload)
}

func TestFraming(t *testing.T) {
	h := start(t)
	for _, empty := range []string{"{}", "{}\n", lines("{}", item("attachment", ""), `{"type":"attachment","length":0}`)} {
		h.send(200, envelopeURL, empty)
	}
	h.WantCounts(map[string]int{"sentry_attachment": 2})
	for _, envelope := range []string{
		hello + "\n",
		"\ufeff" + strings.ReplaceAll(hello, "\n", "\r\n") + "\r\n\r\n",
		lines("{}", item("attachment", "\x00\n{\"type\":\"event\"}\n"), item("event", "{\n}")),
		lines(hello, `{"type":"session"}`, "{}", `{"type":"from_the_future"}`, "x"),
	} {
		h.send(200, envelopeURL, envelope)
		h.wantErrors(1)
	}
	h.WantCounts(map[string]int{"accepted": 4, "sentry_attachment": 1, "sentry_session": 1, "sentry_other": 1})

	const id = "9ec79c33ec9942ab8353589fcb2e04dc"
	reply := h.send(200, envelopeURL, lines(`{"event_id":"`+id+`"}`, item("event", fullEvent), item("event", fullEvent)))
	if stored := h.wantErrors(2); fmt.Sprintf("%x", stored[0].ID) != id || stored[1].ID == stored[0].ID || !strings.Contains(reply.Body.String(), id) {
		t.Errorf("the ids are %x and %x, and the reply is %s", stored[0].ID, stored[1].ID, reply.Body)
	}
}

func TestNoBadItemCostsTheEvent(t *testing.T) {
	h := start(t)
	for _, envelope := range []string{
		lines("{}", item("transaction", "{"), eventItem),
		lines("{}", item("transaction", "{}"), eventItem),
		lines("{}", item("log", `{"items":7}`), eventItem),
		lines("{}", item("span", `{"items":[7,{}]}`), eventItem),
		lines("{}", item("log", `{"items":[{"body":"`+strings.Repeat("x", intake.MaxRecordBytes)+`"}]}`), eventItem),
		lines(hello, "no header", "x"),
		lines(hello, `{"type":"attachment","length":1}`, "too long"),
		lines(hello, `{"type":"attachment","length":-1}`, ""),
	} {
		if cause := h.send(200, envelopeURL, envelope).Header().Get("X-Sentry-Error"); !strings.HasPrefix(cause, "item ") {
			t.Errorf("%.99q is explained by %q", envelope, cause)
		}
		h.wantErrors(1)
	}
}

func TestATruncatedEnvelopeIsRefused(t *testing.T) {
	h := start(t)
	for _, last := range []string{item("event", fullEvent), eventItem} {
		whole := lines(`{"sent_at":null}`, last)
		for size := range len(whole) {
			if cut := whole[:size]; strings.TrimSpace(cut) != `{"sent_at":null}` {
				h.send(400, envelopeURL, cut)
			}
		}
	}
	h.send(400, envelopeURL, lines(hello, `{"type":"attachment","length":9}`, "cut"))
	h.send(400, envelopeURL, lines(hello, `{"type":"att`))
	h.wantErrors(0)
}

const (
	traceID     = `"trace_id":"4bc9b27283804a4fa7c00d0e7bb0dd9d"`
	child       = `"parent_span_id":"00000000000000a1","start_timestamp":1750000000.1,"timestamp":1750000000.2`
	transaction = `{"type":"transaction","transaction":"/orders/<id>","transaction_info":{"source":"route"},"release":"1.2",
	"start_timestamp":"2025-06-15T15:06:40Z","timestamp":"2025-06-15T15:06:41.5Z","measurements":{"lcp":{"value":2.5}},"tags":{"tier":"gold"},
	"request":{"method":"GET","url":"https://shop.example/orders/7?token=hunter2hunter2"},
	"contexts":{"response":{"status_code":404},"trace":{` + traceID + `,"span_id":"00000000000000a1","op":"http.server","status":"not_found"}},"spans":[
	{"span_id":"00000000000000b1",` + child + `,"op":"db.sql.query","description":"SELECT * FROM orders WHERE id = 7","data":{"db.system":"postgresql"},"status":"ok"},
	{"span_id":"00000000000000b2",` + child + `,"op":"db.redis","description":"AUTH hunter2hunter2"},
	{"span_id":"00000000000000b3",` + child + `,"op":"http.client","description":"POST https://pay.example/charges/123456","status":"not_found"},
	{"span_id":"00000000000000b4",` + child + `,"op":"queue.publish","description":"mail","data":{"messaging.destination.name":"mail"}},
	{"span_id":"00000000000000b5",` + child + `,"op":"view.render","status":"internal_error"}]}`
	spanList = `{"items":[{` + traceID + `,"span_id":"00000000000000c1","parent_span_id":"00000000000000b4","name":"send mail","is_segment":true,"status":"error",
	"start_timestamp":1750000001,"end_timestamp":1750000003,"links":[{` + traceID + `,"span_id":"00000000000000a1","attributes":{"n":{"value":1,"type":"integer"}}}],
	"attributes":{"sentry.op":{"value":"task","type":"string"},"service.name":{"value":"mailer","type":"string"},"to":{"value":["a"],"type":"array"}}}]}`
	loneSpan = `{` + traceID + `,"span_id":"00000000000000d1",` + child + `,"op":"ui.interaction.click","description":"button","is_segment":true}`
	logList  = `{"items":[{"timestamp":1750000000.5,"level":"warn","body":"password=hunter2 of ann",` + traceID + `,"attributes":{
	"sentry.trace.parent_span_id":{"value":"00000000000000a1"},"sentry.environment":{"value":"staging"},
	"sentry.message.parameter.0":{"value":"hunter2"},"sentry.message.parameter.1":{"value":"ann"}}},
	{"level":"error","body":"","attributes":{"exception.type":{"value":"Sent as an event too"},"n":{"value":9007199254740993,"type":"integer"}}}]}`
)

func TestSpans(t *testing.T) {
	h, namer := start(t), operation.NewNamer()
	h.send(200, envelopeURL, lines(`{"trace":{"environment":"staging"}}`, item("transaction", transaction), item("span", spanList), item("span", loneSpan)))
	spans := h.Spans()
	var got []string
	for _, s := range spans {
		name := namer.Name(1, []byte(s.Row.Service), &s.Span)
		got = append(got, fmt.Sprintf("%s/%s %s %s %q %dms: %s %q %q",
			s.Row.Service, s.Row.Environment, s.Kind, s.Status, s.Name, s.Duration/1e6, name.Category, name.Operation, name.Peer))
	}
	want := []string{
		`shop/production server unset "/orders/<id>" 1500ms: request "GET /orders/<id>" ""`,
		`shop/production client ok "SELECT * FROM orders WHERE id = 7" 100ms: database "SELECT * FROM orders WHERE id = ?" "postgresql"`,
		`shop/production client unset "AUTH [REDACTED]" 100ms: database "AUTH" "redis"`,
		`shop/production client error "POST https://pay.example/charges/123456" 100ms: call "POST /charges/{id}" "pay.example"`,
		`shop/production producer unset "mail" 100ms: queue "publish mail" "mail"`,
		`shop/production internal error "view.render" 100ms: internal "" ""`,
		`mailer/staging server error "send mail" 2000ms: request "send mail" ""`,
		`shop/staging internal unset "button" 100ms: internal "" ""`,
	}
	if !slices.Equal(got, want) {
		t.Fatalf("stored\n%s", lines(got...))
	}
	const root = `http.request.method="GET" url.full="https://shop.example/orders/7?token=[REDACTED]" sentry.source="route" ` +
		`http.response.status_code=404 tier="gold" measurements.lcp=2.5 sentry.op="http.server" http.route="/orders/<id>"`
	if spans[0].Row.Attributes != root || spans[1].TraceID != spans[0].TraceID || spans[1].ParentID != spans[0].SpanID {
		t.Errorf("the root is %s, and its child %+v", spans[0].Row, spans[1])
	}
	if s := spans[6]; s.Row.Attributes != `sentry.op="task" service.name="mailer" to:=["a"]` || !strings.HasSuffix(string(s.Links), `a1","attributes":{"n":1}}]`) {
		t.Errorf("the listed span is %s with %s", s.Row, s.Links)
	}
	if h.send(200, storeURL, transaction); len(h.Spans()) != 6 {
		t.Error("the older route did not take a transaction")
	}
	h.wantErrors(0)
}

func TestSpansDoNotShareLongNames(t *testing.T) {
	h := start(t)
	names := strings.ReplaceAll(`"release":"N","environment":"N","server_name":"N","tags":{"service":"N"},`, "N", strings.Repeat("n", 256))
	h.send(200, storeURL, "{"+names+transaction[1:])
	if got := h.Spans()[1].Row.String(); !strings.HasSuffix(got, `resource(deployment.environment.name="production" service.name="shop")`) {
		t.Errorf("stored %s", got)
	}
}

func TestLogs(t *testing.T) {
	h := start(t)
	h.send(200, envelopeURL, lines("{}", item("log", logList)))
	h.WantRows(
		`service(shop) env(staging) level(warn) trace(4bc9b27283804a4fa7c00d0e7bb0dd9d) span(00000000000000a1) message(password=[REDACTED] of ann) `+
			`attrs(sentry.trace.parent_span_id="00000000000000a1" sentry.environment="staging" sentry.message.parameter.0="[REDACTED]" sentry.message.parameter.1="ann") `+
			`resource(deployment.environment.name="staging" service.name="shop")`,
		`service(shop) env(production) level(error) attrs(exception.type="Sent as an event too" n=9007199254740993) `+
			`resource(deployment.environment.name="production" service.name="shop")`)
	h.wantErrors(0)
}

// lastOnly is a pipeline that holds back the last record of a request, and drops the rest.
type lastOnly struct {
	batch *intake.Batch
	seen  int
}

func (*lastOnly) Start(batch *intake.Batch) intake.PipelineRun { return &lastOnly{batch: batch} }

func (p *lastOnly) Add(int, intake.Record, event.Origin) {
	if p.seen++; p.seen > 1 {
		p.batch.Drop(intake.Dropped)
	}
}

func (p *lastOnly) Finish() {
	p.batch.Keep(1, &intake.Record{Message: event.StringValue([]byte("last"))}, &event.Origin{})
}

func TestSignalsCommitTogether(t *testing.T) {
	h, all := start(t), lines(hello, item("log", logList), item("span", loneSpan))
	h.Pipeline, h.SpoolErr = &lastOnly{}, spool.ErrFull
	h.send(503, envelopeURL, all)
	h.WantCounts(map[string]int{"spool_full": 1})

	h.SpoolErr = nil
	h.send(200, envelopeURL, all)
	h.WantCounts(map[string]int{"accepted": 4, "dropped": 1})
	h.WantRows("message(last)")
	if h.wantErrors(1); len(h.Spans()) != 1 {
		t.Error("the span is missing")
	}
}
