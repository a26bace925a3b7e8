package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// metricLedger is spanLedger for metrics. Each request has a delta for series that are known, which a
// double would inflate, and a series of its own, whose sample a lost description would hide.
type metricLedger struct {
	t        *testing.T
	project  *harness.Project
	began    time.Time
	stop     func()
	requests int // to be read after stop
}

func newMetricLedger(t *testing.T, project *harness.Project) *metricLedger {
	l := &metricLedger{t: t, project: project, began: time.Now().Add(-time.Hour)}
	l.stop = keepSending(t, l.send)
	return l
}

func (l *metricLedger) send() (acknowledged bool) {
	var metrics []fields
	for _, n := range []int{l.requests, max(0, l.requests-repeatDistance)} {
		for daysAgo := range daysPerRequest {
			at := l.began.Add(time.Duration(n)*time.Millisecond - time.Duration(daysAgo)*day)
			metrics = append(metrics,
				counterOf("sent", deltaTemporality, numberAt(at, n+1, fields{"day": daysAgo})),
				gaugeOf("own", numberAt(at, n+1, fields{"day": daysAgo, "n": n})))
		}
	}
	reply, err := l.project.Try(metricsExport(l.project, metrics...))
	if reply.Status == http.StatusOK && reply.Body == "{}" {
		l.requests++
		return true
	}
	if err == nil {
		l.t.Errorf("metrics %d got status %d: %s", l.requests, reply.Status, reply.Body)
	}
	return false
}

func (l *metricLedger) audit() {
	l.t.Logf("project %d: %d samples, most sent at least twice", l.project.ID, l.requests*daysPerRequest*2)
	count, total := float64(l.requests), float64(l.requests*(l.requests+1)/2)
	for daysAgo := range daysPerRequest {
		at := "time=" + stamp(l.began.Add(time.Duration(l.requests)*time.Millisecond-time.Duration(daysAgo)*day))
		for expr, want := range map[string]float64{"sum(sent_total)": total, "sum(own)": total, "sum(count_over_time(own[1h]))": count} {
			equal(l.t, fmt.Sprintf("%s, %d days ago", expr, daysAgo), l.project.PromQL(expr, at), numbers{"{}": want})
		}
	}
}
