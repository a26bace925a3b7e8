package e2e

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

const (
	traceInterval = 250 * time.Millisecond
	spansPerTrace = 4 * daysPerRequest
	// Each request repeats the trace of this many requests ago, which is by then in the spool, in flight or stored.
	repeatDistance = 5
)

// spanLedger sends a trace in each request and, as an SDK does, repeats a request until it is acknowledged.
// So every span must be there, once.
type spanLedger struct {
	t       *testing.T
	project *harness.Project
	began   time.Time
	stop    func()
	traces  int // to be read after stop
}

func newSpanLedger(t *testing.T, project *harness.Project) *spanLedger {
	l := &spanLedger{t: t, project: project, began: time.Now().UTC()}
	l.stop = keepSending(t, l.send)
	return l
}

// keepSending calls send until it is stopped, and then until a request is acknowledged.
func keepSending(t *testing.T, send func() (acknowledged bool)) (stop func()) {
	stopping, cancel := context.WithCancel(t.Context())
	var sender sync.WaitGroup
	stop = func() { cancel(); sender.Wait() }
	t.Cleanup(stop)
	sender.Go(func() {
		for tick := time.Tick(traceInterval); t.Context().Err() == nil; <-tick {
			if send() && stopping.Err() != nil {
				return
			}
		}
	})
	return stop
}

func (l *spanLedger) send() (acknowledged bool) {
	var spans []fields
	for _, span := range append(l.trace(l.traces), l.trace(max(0, l.traces-repeatDistance))...) {
		sent := serverSpan(0, 0, span.Time, time.Duration(span.Nanos), fields{"traceId": span.TraceID, "spanId": span.SpanID, "name": span.Name})
		if span.Status == "error" {
			sent["status"] = fields{"code": errorCode}
		}
		spans = append(spans, sent)
	}
	reply, err := l.project.Try(l.project.Export(spansOf("shop", spans...)))
	if reply.Status == http.StatusOK {
		l.traces++
	} else if err == nil {
		l.t.Errorf("trace %d got status %d: %s", l.traces, reply.Status, reply.Body)
	}
	return reply.Status == http.StatusOK
}

// trace lies in several days, oldest first, so that a batch has several partitions of each table.
func (l *spanLedger) trace(n int) (spans []harness.Span) {
	for i := range spansPerTrace {
		name, daysAgo := []string{"browse", "pay"}[i%2], daysPerRequest-1-i*daysPerRequest/spansPerTrace
		spans = append(spans, harness.Span{
			Time:  l.began.Add(time.Duration(n)*traceInterval/2 + time.Duration(i) - time.Duration(daysAgo)*day),
			Nanos: int64(1+n%100) * int64(1+i) * 100_003, TraceID: traceID(n), SpanID: spanID(i),
			Service: "shop", Name: name, Kind: "server", Status: []string{"error", "unset", "unset"}[i%3], Category: "request", Operation: name,
			Attributes: fields{}, Resource: fields{"service.name": "shop"},
		})
	}
	return spans
}

// audit reads the rows, each trace through the index, and the rollups of days, hours and minutes.
func (l *spanLedger) audit() {
	l.t.Logf("project %d: %d spans in %d traces, each sent at least twice", l.project.ID, l.traces*spansPerTrace, l.traces)
	l.project.OfSpans().WaitRows(l.traces * spansPerTrace)
	var all []harness.Span
	for n := 0; n < l.traces && !l.t.Failed(); n++ {
		sameSpans(l.t, fmt.Sprint("trace ", n), l.project.Trace(traceID(n)), l.trace(n))
		all = append(all, l.trace(n)...)
	}
	rollupsAgree(l.t, l.project, all)
	for _, step := range []time.Duration{time.Minute, time.Hour, day} {
		got, want := map[int64]int{}, map[int64]int{}
		for _, span := range all {
			want[span.Time.Truncate(step).Unix()]++
		}
		from, to := l.began.Add(-daysPerRequest*day).Truncate(day), time.Now().Add(day).Truncate(day)
		for _, row := range l.project.Figures("from="+stamp(from), "to="+stamp(to), fmt.Sprintf("step=%.0fm", step.Minutes()), "percentiles=false") {
			if row.Count > 0 {
				got[row.Time.Unix()] = row.Count
			}
		}
		equal(l.t, fmt.Sprint("the rollups in steps of ", step), got, want)
	}
}
