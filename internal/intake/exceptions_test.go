package intake_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
	"github.com/plimsoll/plimsoll/internal/intake/jsonlines"
	"github.com/plimsoll/plimsoll/internal/intake/otlp"
	"github.com/plimsoll/plimsoll/internal/intake/sentry"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	raisedInPay = "  File \"/app/pay.py\", line 7, in pay\n    cards[name]\nKeyError: 'visa'\n"
	innerStack  = "Traceback (most recent call last):\n" + raisedInPay
	outerStack  = "Traceback (most recent call last):\n  File \"/app/views.py\", line 3, in checkout\n    pay()\n" + raisedInPay
)

// told is a span with an exception event, or a log record if it has a logger. Its times are in milliseconds.
type told struct {
	trace, span, parent, start, end, at int
	service, name, logger, level        string
	kind, message, stack                string
}

func (r told) in(stack string) told { r.stack = stack; return r }

func (r told) loggedBy(logger string) told { r.logger = logger; return r }

func spanOf(span, parent, start, end int) told {
	return told{
		trace: 1, span: span, parent: parent, start: start, end: end, at: end, service: "shop", name: fmt.Sprint("step ", span),
		level: "ERROR", kind: "KeyError", message: "'visa'", stack: innerStack,
	}
}

func attributesJSON(pairs ...string) string {
	var all []string
	for i := 0; i < len(pairs); i += 2 {
		if value, _ := json.Marshal(pairs[i+1]); pairs[i+1] != "" {
			all = append(all, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%s}}`, pairs[i], value))
		}
	}
	return `"attributes":[` + strings.Join(all, ",") + "]"
}

func (r told) json() string {
	nanoseconds := func(milliseconds int) int { return (1_750_000_000_000 + milliseconds) * 1e6 }
	resource := `{"resource":{` + attributesJSON("service.name", r.service, "service.version", "1.4") + "},"
	exception := attributesJSON("exception.type", r.kind, "exception.message", r.message, "exception.stacktrace", r.stack)
	ids := fmt.Sprintf(`"traceId":"%032x","spanId":"%016x"`, r.trace, r.span)
	if r.logger != "" {
		return resource + fmt.Sprintf(`"scopeLogs":[{"scope":{"name":%q},"logRecords":[{%s,"timeUnixNano":%d,"severityText":%q,"body":{"stringValue":"failed"},%s}]}]}`,
			r.logger, ids, nanoseconds(r.at), r.level, exception)
	}
	return resource + fmt.Sprintf(`"scopeSpans":[{"spans":[{%s,"parentSpanId":"%016x","name":%q,"startTimeUnixNano":%d,"endTimeUnixNano":%d,%s,
		"events":[{"name":"exception","timeUnixNano":%d,%s}]}]}]}`,
		ids, r.parent, r.name, nanoseconds(r.start), nanoseconds(r.end), attributesJSON("user.id", "u1"), nanoseconds(r.at), exception)
}

func receiver(t *testing.T) *intaketest.Harness {
	h := intaketest.New(t, 0)
	otlp.RegisterHTTP(h.Mux, h.Gate)
	jsonlines.Register(h.Mux, h.Gate)
	sentry.Register(h.Mux, h.Gate, nil)
	return h
}

// tell sends a request of the spans, and then one of the logs.
func tell(t *testing.T, h *intaketest.Harness, reports ...told) {
	t.Helper()
	for _, route := range [][2]string{{"/v1/traces", "resourceSpans"}, {"/v1/logs", "resourceLogs"}} {
		var parts []string
		for _, r := range reports {
			if (r.logger != "") == (route[0] == "/v1/logs") {
				parts = append(parts, r.json())
			}
		}
		reply := h.Post(route[0], fmt.Appendf(nil, `{%q:[%s]}`, route[1], strings.Join(parts, ",")), "Content-Type", "application/json")
		if reply.Code != http.StatusOK || strings.Contains(reply.Body.String(), "rejected") {
			t.Fatal(reply.Code, reply.Body)
		}
	}
}

func distinctErrors(h *intaketest.Harness) int {
	ids := map[[16]byte]bool{}
	for _, e := range h.Errors() {
		ids[e.ID] = true
	}
	return len(ids)
}

func TestAnExceptionBecomesAnError(t *testing.T) {
	h, sent := receiver(t), spanOf(1, 0, 0, 9).in(strings.Replace(outerStack, "pay()", `pay(password="hunter2")`, 1))
	tell(t, h, sent)
	h.WantCounts(map[string]int{"accepted": 2})
	e := h.Errors()[0]
	const row = `service(shop) level(error) trace(00000000000000000000000000000001) span(0000000000000001) ` +
		`attrs(transaction="step 1" user.id="u1") resource(service.name="shop" service.version="1.4")`
	if e.Row.String() != row || string(e.Release) != "1.4" || string(e.User) != "u1" || !e.Row.Time.Equal(time.UnixMilli(1_750_000_000_009)) {
		t.Errorf("stored %s of %s for %s at %s", e.Row, e.Release, e.User, e.Row.Time)
	}
	if raised := e.Exceptions[0]; e.Platform != "python" || raised.Type != "KeyError" || raised.Value != "'visa'" || raised.Frames[1].Function != "pay" {
		t.Errorf("the fault is %+v", e.Fault)
	}
	if details := string(e.SpelledOut()); strings.Contains(fmt.Sprint(details, e.Fault), "hunter2") ||
		!strings.Contains(details, `"function":"checkout"`) || !strings.Contains(details, `"stack_text":"Traceback`) {
		t.Errorf("the details are %s", details)
	}

	h.Post("/ingest/logs", []byte(`{"level":"fatal","msg":"bye","exception":{"type":"Crash"}}`+"\n"+`{"level":"error","msg":"no exception"}`))
	if all := h.Errors(); len(all) != 1 || all[0].Row.Level != "fatal" || all[0].Exceptions[0].Type != "Crash" || len(h.Rows()) != 2 {
		t.Errorf("a JSON line gave %+v", all)
	}
}

func TestAStackMayBeInTheMessage(t *testing.T) {
	h := receiver(t)
	h.Post("/ingest/logs", fmt.Appendf(nil, `{"level":"error","msg":%q,"exception":{"type":"KeyError"}}`, "Could not pay\n"+outerStack))
	if all := h.Errors(); len(all) != 1 || all[0].Exceptions[0].Value != "'visa'" || len(all[0].Exceptions[0].Frames) != 2 {
		t.Errorf("the errors are %+v", all)
	}
}

func TestEachOccurrenceCountsOnce(t *testing.T) {
	root, middle, leaf := spanOf(1, 0, 0, 90).in(outerStack), spanOf(2, 1, 10, 80), spanOf(3, 2, 20, 30)
	retry := spanOf(4, 2, 40, 50)
	with := func(r told, change func(*told)) told { change(&r); return r }
	untraced := with(leaf.loggedBy("pay"), func(r *told) { r.trace, r.span = 0, 0 })
	for name, c := range map[string]struct {
		want    int
		reports []told
	}{
		"a span and a log":            {1, []told{leaf, leaf.loggedBy("pay")}},
		"a log in an outer span":      {1, []told{leaf, with(root.loggedBy("web"), func(r *told) { r.message = "visa" })}},
		"a log without the stack":     {1, []told{leaf, with(leaf.loggedBy("pay").in(""), func(r *told) { r.kind = "builtins.KeyError" })}},
		"each enclosing span":         {1, []told{leaf, middle, root}},
		"the outermost first":         {1, []told{root, middle, leaf}},
		"a span between says nothing": {1, []told{leaf, root}},
		"a child that outlasts":       {1, []told{with(leaf, func(r *told) { r.end = 95 }), middle, root}},
		"recorded twice by one span":  {1, []told{leaf, with(leaf.in(outerStack), func(r *told) { r.at-- })}},
		"logged at each layer":        {1, []told{leaf.loggedBy("pay"), root.loggedBy("web")}},
		"a retry":                     {2, []told{leaf, retry, middle, root}},
		"a retry after its parent":    {2, []told{root, leaf, retry}},
		"a retry within one span":     {2, []told{leaf, with(leaf, func(r *told) { r.at-- })}},
		"a retry told both ways":      {2, []told{leaf, leaf.loggedBy("pay"), retry, retry.loggedBy("pay")}},
		"siblings side by side":       {2, []told{leaf, spanOf(4, 2, 21, 29)}},
		"cousins side by side":        {2, []told{leaf, with(spanOf(5, 6, 21, 29), func(r *told) { r.name = leaf.name })}},
		"raised elsewhere":            {2, []told{leaf, middle.in(strings.Replace(innerStack, "line 7", "line 9", 1))}},
		"another trace":               {2, []told{leaf, with(leaf, func(r *told) { r.trace = 2 })}},
		"another service":             {2, []told{leaf, with(middle, func(r *told) { r.service = "gateway" })}},
		"another message":             {2, []told{leaf.in(""), with(middle.in(""), func(r *told) { r.message = "amex" })}},
		"logs without a trace":        {2, []told{untraced, with(untraced, func(r *told) { r.at++ })}},
		"a log without a level":       {1, []told{with(untraced, func(r *told) { r.level = "" })}},
		"a warning":                   {0, []told{with(untraced, func(r *told) { r.level = "WARNING" })}},
	} {
		together, apart := receiver(t), receiver(t)
		for range 2 { // everything is resent
			tell(t, together, c.reports...)
			for _, r := range c.reports {
				tell(t, apart, r)
			}
		}
		if one, many := distinctErrors(together), distinctErrors(apart); one != c.want || many != c.want {
			t.Errorf("%s: %d errors from one request and %d from many, want %d", name, one, many, c.want)
		}
	}

	h := receiver(t)
	if tell(t, h, untraced, untraced); distinctErrors(h) != 2 {
		t.Error("two logs of one millisecond counted once")
	}
	other := receiver(t)
	tell(t, h, leaf)
	if tell(t, other, leaf.loggedBy("pay")); h.Errors()[0].ID != other.Errors()[0].ID {
		t.Error("a span and a log that reached two nodes have two ids")
	}
	var many []told
	for i := range 300 {
		many = append(many, spanOf(10+i, 2, i, i))
	}
	if tell(t, other, many...); distinctErrors(other) != len(many) {
		t.Error("a long run of retries was miscounted")
	}
}

func TestASpanTakesTheIDOfItsSentryEvent(t *testing.T) {
	h := receiver(t)
	h.Post("/api/1/store/", fmt.Appendf(nil, `{"tags":{"service":"shop"},"contexts":{"trace":{"trace_id":"%032x"}},
		"exception":[{"type":"KeyError","value":"'visa'"}]}`, 1))
	tell(t, h, spanOf(3, 2, 20, 30), spanOf(4, 2, 40, 50))
	if all := h.Errors(); len(all) != 3 || all[1].ID != all[0].ID || all[2].ID == all[0].ID {
		t.Errorf("stored %+v", all)
	}
}

func TestErrorsCommitWithTheirRecords(t *testing.T) {
	h := receiver(t)
	h.SpoolErr = spool.ErrFull
	h.Post("/ingest/logs", []byte(`{"exception.type":"Crash"}`))
	h.WantCounts(map[string]int{"spool_full": 1})

	h.SpoolErr = nil
	for _, replayed := range []bool{false, true} {
		h.Discard = replayed
		_, refusal := h.Gate.Deliver(t.Context(), &intake.Delivery{Project: 1, Replayed: replayed, Fill: func(batch *intake.Batch) *intake.Refusal {
			batch.Add(1, &intake.Record{Fields: []intake.Field{{Key: []byte("exception.type"), Value: event.StringValue([]byte("Crash"))}}})
			return nil
		}})
		if refusal != nil {
			t.Fatal(refusal)
		}
	}
	h.WantCounts(map[string]int{"accepted": 3}) // two logs, and the error of the first
}

func TestTooManyExceptionsCostNoLog(t *testing.T) {
	const lines = 24
	h := receiver(t)
	line := fmt.Sprintf(`{"exception.message":%q}`+"\n", strings.Repeat("x", 900<<10))
	reply, counts := h.Post("/ingest/logs", []byte(strings.Repeat(line, lines))), h.Counts()
	if errors := len(h.Errors()); reply.Code != http.StatusOK || len(h.Rows()) != lines || errors == lines || errors+counts["too_many_exceptions"] != lines {
		t.Errorf("got %d with %d errors and %v", reply.Code, errors, counts)
	}
}
