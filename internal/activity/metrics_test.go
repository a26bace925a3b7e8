package activity_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// plainly sums up the events from one time to another, as a bucket of metrics does.
func plainly(events []event.Activity, from, to time.Time) event.MetricsBucket {
	b := event.MetricsBucket{Time: from}
	var (
		latencies []float64
		sum       float64
	)
	for _, a := range events {
		if a.Time < from.UnixNano() || a.Time >= to.UnixNano() {
			continue
		}
		b.Events++
		*[]*int64{&b.Succeeded, &b.Failed, &b.Warnings, new(int64)}[a.Outcome]++
		if a.HasLatency {
			latencies, sum = append(latencies, float64(a.Latency.Microseconds())), sum+float64(a.Latency.Microseconds())
		}
	}
	if slices.Sort(latencies); len(latencies) > 0 {
		at := func(level float64) *float64 {
			rank := level * float64(len(latencies)-1)
			below, above := latencies[int(rank)], latencies[int(math.Ceil(rank))]
			return new(math.Round(below+(rank-math.Floor(rank))*(above-below)) / 1000)
		}
		b.AvgLatencyMS, b.P50LatencyMS, b.P95LatencyMS = new(sum/float64(len(latencies))/1000), at(0.5), at(0.95)
	}
	return b
}

func testRollups(p *project) {
	// Within a month before it, Lord Howe's clocks went forward by half an hour and Santiago's skipped a midnight.
	now := time.Date(2025, time.October, 5, 10, 7, 30, 0, time.UTC)
	random := rand.New(rand.NewPCG(1, 2))
	var events []event.Activity
	for i := range 3000 {
		at := now.Add(-time.Duration(random.Int64N(int64([]time.Duration{25 * time.Hour, 31 * day}[i%2]))))
		if i%5 == 0 {
			at = at.Truncate(schema.QuarterHourly).Add(-time.Duration(i % 2)) // at the very edge of a bucket
		}
		a := did(fmt.Sprint(i), at, event.ActivityOutcome(random.IntN(4)))
		a.Latency, a.HasLatency = time.Duration(random.IntN(1000)*int(math.Pow10(random.IntN(6))))*time.Microsecond, i%7 != 0
		events = append(events, a)
	}
	slices.SortFunc(events[:2800], func(a, b event.Activity) int { return int(a.Time - b.Time) }) // as few inserts as days
	events = slices.DeleteFunc(events, func(a event.Activity) bool { return now.Sub(time.Unix(0, a.Time))/day%7 > 1 })
	half := len(events) / 2
	p.load(p.frame(events[:half]...), p.frame(of("globex", did("other", now, event.ActivityFailed))))
	replayed := p.next(p.frameFrom("mail", "", events[half-100:]...))
	must(p.sink.Load(p.t.Context(), replayed))
	p.wantSums(events, now, "Asia/Kolkata")

	p.Exec(p.t, "OPTIMIZE TABLE activity_rollups FINAL")
	replayed.Resumed = true
	must(p.sink.Load(p.t.Context(), replayed))
	p.load(p.frame(events[:10]...))
	p.wantSums(events, now, "UTC", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Santiago")
}

func (p *project) wantSums(events []event.Activity, now time.Time, zones ...string) {
	for _, zone := range zones {
		for name, count := range map[string]int{"day": 24, "week": 168, "month": 30} {
			metrics := must(p.Metrics(p.t.Context(), p.acme(), name, zone, now))
			p.same(name+" in "+zone, len(metrics.Rows), count)
			for i, got := range metrics.Rows {
				end := now.Add(1)
				if i+1 < count {
					end = metrics.Rows[i+1].Time
				}
				p.same(name+" in "+zone, asJSON(got), asJSON(plainly(events, got.Time, end)))
			}
			whole := plainly(events, metrics.Rows[0].Time, now.Add(1))
			p.same("the types", metrics.Types, []event.TypeCount{{Type: "delivery", Events: whole.Events, Failed: whole.Failed}})
		}
	}
	got, want := must(p.Insights(p.t.Context(), p.acme(), now)), plainly(events, now.Add(-day), now.Add(1))
	p.same("the insights", asJSON([]any{got.Outcomes, got.AvgLatencyMS, got.P95LatencyMS, got.Types[0].Events, got.Failures[0].Count, got.SuccessRate}),
		asJSON([]any{want.Outcomes, want.AvgLatencyMS, want.P95LatencyMS, want.Events, want.Failed, float64(want.Succeeded) / float64(want.Succeeded+want.Failed)}))
}

func testRetention(p *project) {
	now := time.Now().Truncate(time.Hour).Add(-53 * time.Minute)
	p.load(p.frame(did("kept", now.Add(-2*day), event.ActivityFailed), did("gone", now.Add(-2*day-1), event.ActivityFailed)))
	p.days = 2
	p.same("the types", must(p.Metrics(p.t.Context(), p.acme(), "month", "", now)).Types, "[{delivery 1 1}]")
	p.same("the feed", p.pages(p.acme(), true, 0), "")
	p.same("an idle customer", asJSON(must(p.Insights(p.t.Context(), p.acme(), now))), `{"health":"idle","events":0,"succeeded":0,"failed":0,"warnings":0,`+
		`"success_rate":null,"avg_latency_ms":null,"p95_latency_ms":null,"last_event_at":null,"last_success_at":null,"types":[],"failures":[]}`)
}

func TestALatencyIsRoundedToThreeDigits(t *testing.T) {
	for latency, want := range map[int64]float64{0: 0, 1: 1, 999: 999, 1000: 1000, 1004: 1000, 1005: 1010, 9994: 9990, 9995: 1e4, 10_049: 1e4, 340_250: 340e3, 9e15: 9e15} {
		if got := schema.LatencyOfBucket(int(schema.BucketOfLatency(latency))); got != want {
			t.Errorf("%d became %v, want %v", latency, got, want)
		}
	}
}
