package e2e

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

type serviceMap struct {
	Edges []struct {
		From, To      string
		Count, Errors int
		FailedCalls   int `json:"failed_calls"`
	}
	Approximate bool
	SpansFrom   time.Time `json:"spans_from"`
}

func mapOf(p *harness.Project, parameters ...string) (m serviceMap) {
	p.Get("/services/map", parameters...).Into(&m)
	return m
}

func (m serviceMap) lines() (lines []string) {
	for _, e := range m.Edges {
		lines = append(lines, fmt.Sprintf("%s > %s: %d, %d errors, %d failed calls", e.From, e.To, e.Count, e.Errors, e.FailedCalls))
	}
	slices.Sort(lines)
	return lines
}

func TestTheMapJoinsSpansFromDifferentRequests(t *testing.T) {
	t.Parallel()
	p, at := suite.NewProject(t), time.Now().Add(-72*time.Hour).Truncate(time.Hour).Add(30*time.Minute)
	as := func(kind int, attributes fields) fields {
		return fields{"kind": kind, "attributes": keyValues(attributes)}
	}
	calling := func(host string) fields {
		return as(clientKind, fields{"http.request.method": "GET", "server.address": host})
	}
	orders := fields{"messaging.system": "kafka", "messaging.destination.name": "orders"}
	const producerKind, consumerKind = 4, 5
	span := func(trace, id int, changes ...fields) fields {
		return serverSpan(trace, id, at, time.Second, changes...)
	}

	p.SendSpans(spansOf("payroll", span(1, 3, childOf(2)), span(1, 4, childOf(2), failing()), span(3, 3, childOf(2)), // whose parent never comes
		span(1, 5, childOf(3), as(clientKind, fields{"db.system": "redis"})), span(1, 6, childOf(3), as(producerKind, orders))))
	p.SendSpans(spansOf("web", span(1, 1), serverSpan(1, 2, at.Add(-time.Second), time.Minute, childOf(1), calling("payroll.internal")),
		span(2, 2, calling("payroll.internal"), failing()), span(2, 3, calling("maps.example"))))
	p.SendSpans(spansFrom(fields{"service.name": "mail", "deployment.environment.name": "test"}, span(1, 7, childOf(6), as(consumerKind, orders))))
	waitSpans(t, p, 10)

	want := []string{
		"queue:kafka orders > service:mail: 1, 0 errors, 0 failed calls",
		"service:payroll > database:redis: 1, 0 errors, 0 failed calls",
		"service:payroll > queue:kafka orders: 1, 0 errors, 0 failed calls",
		"service:web > host:maps.example: 1, 0 errors, 0 failed calls",
		"service:web > service:payroll: 2, 1 errors, 1 failed calls",
	}
	whole := mapOf(p)
	equal(t, "the edges", whole.lines(), want)
	equal(t, "approximate, or lacking spans", whole.Approximate || !whole.SpansFrom.IsZero(), false)
	equal(t, "with a parent from before the range", mapOf(p, "from="+stamp(at)).lines(), want)
	equal(t, "in one environment", mapOf(p, "q=environment:test").lines(), want[:1])
	equal(t, "a search by service", p.Get("/services/map", "q=service:web").Status, http.StatusBadRequest)

	restricted := p.As(p.Create("/tokens", fields{"name": "web team", "services": []string{"web"}}).Token)
	equal(t, "for one service", mapOf(restricted).lines(), []string{"service:web > other:: 3, 1 errors, 0 failed calls"})
	equal(t, "names another service", strings.Contains(restricted.Get("/services/map").Body, "payroll"), false)

	p.Set("/retention", fields{"spans_days": 1})
	expired := mapOf(p)
	equal(t, "without the spans", expired.lines(), append(want[:4:4], "service:web > host:payroll.internal: 2, 1 errors, 0 failed calls"))
	equal(t, "says where spans start", expired.SpansFrom.After(at), true)
}

// sendCalls sends traces of one call each, spread over a minute. One in ten fails.
func sendCalls(p *harness.Project, caller, callee string, minute time.Time, firstTrace, traces int) {
	for _, service := range []string{caller, callee} {
		spans := make([]string, traces)
		for n := range spans {
			rest := `"spanId":"0000000000000001","kind":3,"attributes":[{"key":"peer.service","value":{"stringValue":"proxy"}}]`
			if service == callee {
				rest = fmt.Sprintf(`"spanId":"0000000000000002","parentSpanId":"0000000000000001","kind":2,"status":{"code":%d}`, errorCode*(n%10/9))
			}
			start := minute.Add(time.Duration(n) * time.Minute / time.Duration(traces)).UnixNano()
			spans[n] = fmt.Sprintf(`{"traceId":"%s","name":"work","startTimeUnixNano":%d,"endTimeUnixNano":%[2]d,%s}`, traceID(firstTrace+n), start, rest)
		}
		p.SendSpans(strings.Replace(spansOf(service), "null", "["+strings.Join(spans, ",")+"]", 1))
	}
}

func TestTheMapOfManySpansIsSampledAndScaled(t *testing.T) {
	t.Parallel()
	p, start := suite.NewProject(t), time.Now().Add(-2*time.Hour).Truncate(time.Minute)
	const minutes, fromWeb, fromApp = 42, 9000, 3000
	for m := range minutes {
		minute := start.Add(time.Duration(m) * time.Minute)
		sendCalls(p, "web", "cart", minute, m*100_000, fromWeb+10*m)
		sendCalls(p, "app", "cart", minute, m*100_000+50_000, fromApp)
	}
	sendCalls(p, "cron", "backup", start, minutes*100_000, 10) // in a minute that an even sample passes over
	want := map[string]float64{"service:web": minutes*fromWeb + 5*minutes*(minutes-1), "service:app": minutes * fromApp, "service:cron": 10}
	p.OfSpans().WaitRows(2 * int(want["service:web"]+want["service:app"]+want["service:cron"]))

	got := mapOf(p)
	equal(t, "approximate", got.Approximate, true)
	equal(t, fmt.Sprint("edges in ", got.lines()), len(got.Edges), len(want))
	for _, e := range got.Edges {
		if calls := want[e.From]; math.Abs(float64(e.Count)-calls) > calls/100 || math.Abs(float64(10*e.Errors)-calls) > calls/100 {
			t.Errorf("%+v is not within 1%% of %v calls, a tenth of them failed", e, calls)
		}
	}
}
