package e2e

import (
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func TestTraceAcrossMidnight(t *testing.T) {
	t.Parallel()
	p, midnight := suite.NewProject(t), time.Now().Add(-9*day).Truncate(day)
	p.SendSpans(spansOf("cart", serverSpan(1, 2, midnight, time.Second, childOf(1)), serverSpan(2, 9, midnight, time.Second)))
	waitSpans(t, p, 2)
	p.SendSpans(spansOf("shop", serverSpan(1, 1, midnight.Add(-1), time.Minute), serverSpan(1, 3, time.Now().Add(-time.Minute), time.Second, childOf(2))))
	waitSpans(t, p, 4)

	want := []string{spanID(1), spanID(2), spanID(3)}
	equal(t, "the trace", spanIDs(p.Trace(traceID(1))), want)
	equal(t, "the trace, by its id in capitals", spanIDs(p.Trace(strings.ToUpper(traceID(1)))), want)
	equal(t, "a search for it", spanIDs(p.Spans("q=trace_id:"+traceID(1))), want)
	equal(t, "the status for another id", p.Get("/traces/"+traceID(3)).Status, http.StatusNotFound)
}

func TestPercentilesOfRollups(t *testing.T) {
	t.Parallel()
	const count = 3000
	p, random, now := suite.NewProject(t), rand.New(rand.NewPCG(1, 0)), time.Now()
	for _, service := range []struct {
		name  string
		nanos func() float64
	}{
		{"long-tail", func() float64 { return 2e7 * math.Exp(2*random.NormFloat64()) }},
		{"two-humps", func() float64 { return []float64{1e5, 3e10}[random.IntN(20)/19] * (1 + random.Float64()) }},
		{"nanoseconds", func() float64 { return 300 * random.Float64() }},
	} {
		var spans []fields
		for range count {
			spans = append(spans, serverSpan(random.Int(), 1, now.Add(-time.Duration(random.Int64N(int64(4*day)))), time.Duration(service.nanos())))
		}
		p.SendSpans(spansOf(service.name, spans...))
	}
	spans := waitSpans(t, p, 3*count)

	// This range takes minutes, hours and days.
	from, to := now.Add(-3*day-97*time.Minute).Truncate(time.Minute), now.Add(-83*time.Minute).Truncate(time.Minute)
	spans = slices.DeleteFunc(spans, func(span harness.Span) bool { return span.Time.Before(from) || !span.Time.Before(to) })
	rollupsAgree(t, p, spans, "from="+stamp(from), "to="+stamp(to))
}

func TestSpanSentTwice(t *testing.T) {
	t.Parallel()
	app, at := suite.Start(t, harness.Options{}), time.Now().Add(-2*day)
	p := app.Project
	call := func(id int) fields {
		return serverSpan(id, id, at.Add(time.Duration(id)*time.Minute), time.Second, failing(), fields{"attributes": keyValues(fields{"cents": 2})})
	}
	holds := func(when string, count int) {
		t.Helper()
		waitSpans(t, p, count)
		equal(t, "the cost "+when, only(t, p.OfSpans().Stats("agg=sum(cents)")).Values["sum(cents)"], 2*count)
		equal(t, "the first trace "+when, spanIDs(p.Trace(traceID(1))), []string{spanID(1)})
	}
	first := spansOf("llm", call(1), call(2), call(1))
	p.SendSpans(first)
	p.SendSpans(first)
	holds("with copies in one request and one batch", 2)
	p.SendSpans(first)
	holds("after the same request again", 2)
	p.SendSpans(spansOf("llm", call(3), call(1), call(4)))
	holds("among other neighbours", 4)

	p.SendSpans(spansOf("llm", call(5)))
	app.Kill()
	app.Restart()
	p.SendSpans(spansOf("llm", call(5), call(1), call(6)))
	holds("after a restart", 6)

	// Neither another project's span nor the other side of a call, as Zipkin's clients send it, is a copy.
	other := p.NewProject("other")
	other.SendSpans(first)
	other.SendSpans(spansOf("llm", serverSpan(1, 1, at.Add(time.Minute), time.Second, fields{"kind": clientKind})))
	waitSpans(t, other, 3)
}

func TestSpansAreCountedOnceAtEveryMoment(t *testing.T) {
	t.Parallel()
	const requests, perRequest = 20, 500
	p, at := suite.NewProject(t).OfSpans(), time.Now().Add(-time.Hour)
	p.WaitReadable()
	look := func(sent int) int {
		rolledUp := 0
		for _, row := range p.Figures() {
			rolledUp += row.Count
		}
		values := only(t, p.Stats("agg=count,distinct(span_id)")).Values
		if values["count"] != values["distinct(span_id)"] || rolledUp > sent {
			t.Fatalf("after %d spans, the rows have %v and the rollups %d", sent, values, rolledUp)
		}
		return values["count"]
	}
	for request := range requests {
		spans := make([]fields, perRequest)
		for i := range spans {
			n := request*perRequest + i
			spans[i] = serverSpan(n/10, n, at.Add(time.Duration(n)*100*time.Millisecond), time.Millisecond, fields{"attributes": keyValues(fields{"dollars": 1})})
		}
		for range 2 {
			p.SendSpans(spansOf("llm", spans...))
			look((request + 1) * perRequest)
		}
	}
	harness.Wait(t, "every span", func() bool { return look(requests*perRequest) == requests*perRequest })
	waitSpans(t, p, requests*perRequest)
	equal(t, "the total", only(t, p.Stats("agg=sum(dollars)")).Values["sum(dollars)"], requests*perRequest)
	equal(t, "1,200 spans in pages of 1,000", len(slices.Compact(spanIDs(p.Spans("limit=1000", "to="+stamp(at.Add(2*time.Minute)))))), 1200)
}

func TestRollupsOutliveTheirSpans(t *testing.T) {
	t.Parallel()
	app, server := startExternal(t)
	p, now := app.Project, time.Now()
	aged := func(id int, age time.Duration) fields {
		return serverSpan(id, id, now.Add(-age), time.Duration(id)*time.Second, failing())
	}
	p.SendSpans(spansOf("cart", aged(1, 12*day), aged(2, 5*day), aged(3, 5*day+time.Hour), aged(4, time.Hour)))
	p.Send(lineAt(now.Add(-5*day), "kept for its own time"))
	spans := waitSpans(t, p, 4)

	p.Set("/retention", fields{"spans_days": 2})
	equal(t, "spans right after shortening", spanIDs(p.Spans()), []string{spanID(4)})
	for _, table := range []string{"span_events", "trace_minutes"} {
		harness.Wait(t, "expired rows to leave "+table, func() bool {
			return slices.Equal(server.SQL("SELECT toString(count()) FROM "+table+" WHERE project = 1"), []string{"1"})
		})
	}
	equal(t, "the status of an expired trace", p.Get("/traces/"+traceID(2)).Status, http.StatusNotFound)
	equal(t, "expired spans that are refused when sent again", p.OfferSpans(spansOf("cart", aged(2, 5*day))).RejectedSpans, 1)
	rollupsAgree(t, p, spans)
	rollupsAgree(t, p, spans[1:], "from=now-7d")
	equal(t, "the logs", p.Messages(), []string{"kept for its own time"})

	p.Set("/retention", fields{"rollups_days": 8})
	rollupsAgree(t, p, spans[1:])
}
