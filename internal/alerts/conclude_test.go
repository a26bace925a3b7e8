package alerts

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/explore"
)

var aMonth = control.Retention{LogsDays: 30}

// fixture has a real row store. Its tests give the outcomes of queries, which would otherwise take minutes to come about.
type fixture struct {
	*Alerts
	t  *testing.T
	by control.Author
}

func newFixture(t *testing.T, drafts ...string) *fixture {
	store, err := control.Open(t.Context(), storetest.Location(t))
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	_, err = store.Bootstrap(t.Context(), "", "")
	check(t, err)
	f := &fixture{Alerts: &Alerts{Config: unread()}, t: t, by: control.Author{Project: 1}}
	f.Store, f.CheckWebhook = store, func(string) error { return nil }
	for i, draft := range drafts {
		definition, err := f.Prepare(aMonth, draftOf(t, fmt.Sprintf(`"name":"%d","webhook":"https://hooks.invalid/",%s`, i, draft)), nil)
		check(t, err)
		_, err = store.SaveDefinition(t.Context(), f.by, definition)
		check(t, err)
	}
	f.restart()
	return f
}

func (f *fixture) restart() {
	config := f.Config
	config.Metrics = prometheus.NewRegistry()
	var err error
	f.Alerts, err = Open(f.t.Context(), config)
	check(f.t, err)
}

// evaluate gives every rule a count of 0, or an error. Failures are first made older by some time.
func (f *fixture) evaluate(failure error, later time.Duration) {
	var evaluations []*evaluation
	for id := range int64(len(f.rules)) {
		w := f.rules[id+1]
		if w.standing.Failure.Cause != "" {
			w.standing.Failure.Since = w.standing.Failure.Since.Add(-later)
		}
		e := &evaluation{watched: w, before: w.standing, at: w.latestEnd(time.Now()), err: failure}
		e.seen, _ = w.read([]answer{{}})
		evaluations = append(evaluations, e)
	}
	check(f.t, f.conclude(f.t.Context(), evaluations))
}

// expect takes all notices so far, as name:status.
func (f *fixture) expect(want ...string) {
	f.t.Helper()
	var got []string
	for id := range int64(len(f.rules)) {
		waiting, err := f.Store.WaitingDeliveries(f.t.Context(), control.Queue{Alert: id + 1}, 100)
		check(f.t, err)
		for _, d := range waiting {
			got = append(got, d.Notice.Name+":"+string(d.Notice.Status))
		}
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("got the notices %q, want %q", got, want)
	}
}

func TestAFailureIsToldOnceItHasLasted(t *testing.T) {
	f := newFixture(t, `"above":0`, `"above":0`, `"above":0,"ignore_failures":true`)
	fault := explore.InvalidError("bad")
	f.evaluate(fault, 0)
	f.evaluate(fault, time.Minute)
	f.expect()
	f.evaluate(fault, failureTolerance)
	f.restart()
	f.evaluate(fault, time.Hour)
	f.expect("0:query_failed", "1:query_failed")
	f.evaluate(nil, 0)
	f.expect("0:query_failed", "0:resolved", "1:query_failed", "1:resolved")
}

func TestAnOutageIsToldByOneRule(t *testing.T) {
	f := newFixture(t, `"above":0`, `"above":0`, `"above":0`)
	f.evaluate(clickhouse.ErrUnavailable, 0)
	f.evaluate(errBehind, failureTolerance)
	f.restart()
	f.evaluate(errBehind, time.Minute)
	f.evaluate(nil, 0)
	f.expect("0:query_failed", "0:resolved")
}

func TestASilencedRuleDoesNotSpeakForAnOutage(t *testing.T) {
	f := newFixture(t, `"above":0`, `"above":0`)
	outage := func() {
		f.evaluate(errBehind, 0)
		f.evaluate(errBehind, failureTolerance)
		f.evaluate(nil, 0)
	}
	outage()
	_, err := f.Store.AddSilence(t.Context(), f.by, control.Silence{Alert: 1, Until: time.Now().Add(time.Hour)})
	check(t, err)
	outage()
	f.expect("0:query_failed", "0:resolved", "1:query_failed", "1:resolved")
}

func TestAnEditNeitherGoesBackNorSkipsAWindow(t *testing.T) {
	now := time.Unix(1_800_000_000, 0).UTC().Add(7 * time.Minute)
	judgesNext := func(before, after string, behind, want time.Duration) {
		t.Helper()
		old, w := &watched{rule: compiled(t, `"above":0,`+before)}, &watched{rule: compiled(t, `"above":0,`+after)}
		old.through, w.through = old.latestEnd(now).Add(-behind), w.latestEnd(now).Add(-w.every)
		old.standing.Identity = old.identity()
		w.succeed(old)
		if got := floor(w.through.Add(w.every), w.every).Sub(now); got != want {
			t.Errorf("after %s, %s judges the window that ends in %s, want %s", before, after, got, want)
		}
	}
	judgesNext(`"q":"a"`, `"q":"b"`, 0, -time.Minute)
	judgesNext(`"q":"a"`, `"q":"b"`, 10*time.Minute, -10*time.Minute)
	judgesNext(`"every":"1m"`, `"every":"10m"`, 0, 3*time.Minute)
	judgesNext(`"every":"1m"`, `"delay":"10m"`, 0, 0)
	judgesNext(`"every":"1h"`, `"every":"1m"`, 0, -time.Minute)
}

func TestAnUnknownErrorIsNotShown(t *testing.T) {
	f := newFixture(t, `"above":0`)
	f.evaluate(errors.New("dial tcp: a host of the operator's"), 0)
	if cause := f.viewOf(1).standing.Failure.Cause; cause != "the query failed; the server's log has the cause" {
		t.Errorf("viewers are told %q", cause)
	}
}

func TestARestartGoesBackToWhatWasMissed(t *testing.T) {
	now := time.Unix(1_800_000_000, 0).UTC()
	resumes := func(saved, changed, progress, want time.Duration) {
		t.Helper()
		w := watched{rule: compiled(t, `"above":0,"delay":"0s"`), through: now.Add(-time.Minute), standing: standing{Changed: now.Add(-changed)}}
		w.definition.Updated = now.Add(-saved)
		if w.resumeAfter(now.Add(-progress)); now.Sub(w.through) != want {
			t.Errorf("saved %s ago, changed %s ago and evaluated %s ago, it resumes %s back; want %s", saved, changed, progress, now.Sub(w.through), want)
		}
	}
	resumes(day, day, 10*time.Minute, 10*time.Minute)
	resumes(day, 9*time.Minute, 10*time.Minute, 9*time.Minute)
	resumes(5*time.Minute, day, 10*time.Minute, 6*time.Minute)
	resumes(day, day, 0, time.Minute)
}

func TestPreparingAnExportChangesNothing(t *testing.T) {
	f := newFixture(t, `"above":0,"window":"30s"`, `"promql":"up == 0"`, `"kind":"slo","signal":"logs","objective":99.9`, `"kind":"absence","by":"host"`)
	for _, w := range f.rules {
		draft, err := Export(w.definition)
		check(t, err)
		again, err := f.Prepare(aMonth, draft, &w.definition)
		if check(t, err); again.Body != w.definition.Body || again.ID != w.definition.ID {
			t.Errorf("%s became %s", w.definition.Body, again.Body)
		}
	}
}
