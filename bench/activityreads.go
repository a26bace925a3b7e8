package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // for a machine without the database

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/bench/quiz"
	"github.com/plimsoll/plimsoll/bench/system"
)

const (
	customerQueries = `plimsoll_clickhouse_queries_total{for="customers"}`
	// It reads the latency and the message of every event, on every core.
	heavyQuery = "activity/stats?q=message:~%22of+%5Cd%2B+rows%22&by=customer&agg=count,p95(latency_ms)"
	// What arrives while reads are timed is in an environment of its own, so that the answers stay known.
	liveEnvironment = "live"
	livePerSecond   = 1000
)

// customerRead is one of the requests that a customer's page makes.
type customerRead struct {
	name, path string
	debug      bool
	// check is nil for a read that needs no query of ClickHouse.
	check func(quiz.History, quiz.Seen, system.Timing) error
}

func customerReads() []customerRead {
	feed := func(name string, all bool) customerRead {
		return customerRead{name, "activity", all, func(h quiz.History, seen quiz.Seen, t system.Timing) error { return h.CheckFeed(seen, all, t.Asked) }}
	}
	metrics := func(span, zone string, buckets int) customerRead {
		return customerRead{"metrics, a " + span + " in " + zone, "metrics?range=" + span + "&time_zone=" + zone, false, func(h quiz.History, seen quiz.Seen, t system.Timing) error {
			location, err := time.LoadLocation(zone)
			if err != nil {
				return err
			}
			return h.CheckMetrics(seen, location, span == "month", buckets, t.Asked, t.Answered)
		}}
	}
	return []customerRead{
		feed("activity", false), feed("activity, in debug mode", true),
		{"insights", "insights", false, func(h quiz.History, seen quiz.Seen, t system.Timing) error {
			return h.CheckInsights(seen, t.Asked, t.Answered)
		}},
		metrics("day", "Europe/Paris", 24), metrics("week", "Asia/Kolkata", 168), metrics("month", "Europe/Paris", 30), metrics("month", "Asia/Kathmandu", 30),
		{name: "notifications", path: "notifications"}, {name: "session", path: "session"},
	}
}

// viewer is a customer with a token.
type viewer struct {
	customer int
	token    string
}

// timeReads checks every answer once, and then times the reads alone, beside a heavy query, and while events arrive.
func (r *activityRun) timeReads(ctx context.Context) (err error) {
	viewers := make([]viewer, min(r.viewers, r.Customers))
	for i := range viewers { // evenly by rank, from the busiest
		viewers[i].customer = i * r.Customers / len(viewers)
		if viewers[i].token, err = r.portal.Mint(ctx, corpus.CustomerName(viewers[i].customer), corpus.ActivityEnvironment); err == nil {
			err = r.checkReads(ctx, viewers[i])
		}
		if err != nil {
			return fmt.Errorf("customer %d: %w", viewers[i].customer, err)
		}
	}
	runtime.GC() // or the busiest customer's events are collected on the system's time
	var (
		busiest, alone, beside, arriving map[string][]time.Duration
		heavy                            int
	)
	log.Print("timing reads")
	if busiest, err = r.timeAll(ctx, slices.Repeat(viewers[:1], r.runs)); err != nil {
		return err
	}
	if alone, err = r.timeAll(ctx, viewers); err != nil {
		return err
	}
	timeInto := func(times *map[string][]time.Duration) func(context.Context) error {
		return func(ctx context.Context) (err error) {
			*times, err = r.timeAll(ctx, viewers)
			return err
		}
	}
	if err := alongside(ctx, func(ctx context.Context) error { return r.repeatHeavy(ctx, &heavy) }, timeInto(&beside)); err != nil {
		return err
	}
	if err := alongside(ctx, r.keepSending, timeInto(&arriving)); err != nil {
		return err
	}
	fmt.Fprintf(&r.report, "| ms, over %d customers | Median | p95 | Target | p95 beside a heavy query | Target | p95 while events arrive | The busiest customer, median |\n|---|--:|--:|---|--:|---|--:|--:|\n", len(viewers))
	for _, read := range customerReads() {
		p95, burdened := percentile(alone[read.name], 95), percentile(beside[read.name], 95)
		fmt.Fprintf(&r.report, "| %s | %.1f | %.1f | %s | %.1f | %s | %.1f | %.1f |\n", read.name, percentile(alone[read.name], 50),
			p95, target{limit: 30}.verdict(map[string]float64{system.Plimsoll: p95}),
			burdened, target{limit: 3, peer: "alone"}.verdict(map[string]float64{system.Plimsoll: burdened, "alone": p95}),
			percentile(arriving[read.name], 95), percentile(busiest[read.name], 50))
	}
	fmt.Fprintf(&r.report, "\nThe heavy query was answered %d times meanwhile. Every answer equals the generator's, and took one query of ClickHouse or none.\n\n", heavy)
	return r.timeRanking(ctx)
}

// percentile is in milliseconds.
func percentile(times []time.Duration, rank int) float64 {
	return slices.Sorted(slices.Values(times))[(len(times)*rank+99)/100-1].Seconds() * 1000
}

func (r *activityRun) checkReads(ctx context.Context, v viewer) error {
	if err := r.setDebug(ctx, v, 0); err != nil { // an interrupted run may have left it on
		return err
	}
	history := quiz.History(r.Of(v.customer))
	for _, read := range customerReads() {
		var seen quiz.Seen
		var result any // the rows of notifications are of another shape
		if read.check != nil {
			result = &seen
		}
		before, err := r.portal.Metric(ctx, customerQueries)
		if err != nil {
			return err
		}
		timing, err := r.read(ctx, v, read, result)
		after, failure := r.portal.Metric(ctx, customerQueries)
		if err = errors.Join(err, failure); err == nil && read.check != nil {
			err = read.check(history, seen, timing)
			before++
		}
		if err == nil && after != before {
			err = fmt.Errorf("the count of queries is %.0f, not %.0f", after, before)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", read.name, err)
		}
	}
	return nil
}

func (r *activityRun) read(ctx context.Context, v viewer, read customerRead, result any) (timing system.Timing, err error) {
	if read.debug {
		if err := r.setDebug(ctx, v, 1); err != nil {
			return timing, err
		}
		defer func() { err = errors.Join(err, r.setDebug(ctx, v, 0)) }()
	}
	return r.portal.Time(ctx, v.token, http.MethodGet, "/customer/v1/"+read.path, "", result)
}

func (r *activityRun) setDebug(ctx context.Context, v viewer, hours int) error {
	return r.portal.Ask(ctx, v.token, http.MethodPut, "/customer/v1/debug", fmt.Sprintf(`{"hours":%d}`, hours), nil)
}

// timeAll pauses between reads, or a query that gives way to them would hardly run.
func (r *activityRun) timeAll(ctx context.Context, viewers []viewer) (map[string][]time.Duration, error) {
	times := map[string][]time.Duration{}
	for _, v := range viewers {
		for _, read := range customerReads() {
			time.Sleep(5 * time.Millisecond)
			timing, err := r.read(ctx, v, read, nil)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", read.name, err)
			}
			times[read.name] = append(times[read.name], timing.Answered.Sub(timing.Asked))
		}
	}
	return times, nil
}

func (r *activityRun) repeatHeavy(ctx context.Context, answered *int) error {
	for {
		err := r.portal.Ask(ctx, "", http.MethodGet, projectPath+heavyQuery, "", nil)
		switch {
		case ctx.Err() != nil:
			return nil
		case err == nil:
			*answered++
		case !strings.Contains(err.Error(), "query_timeout"): // which is as much of a burden
			return fmt.Errorf("the heavy query: %w", err)
		}
	}
}

func appendLive(body []byte, id string, customer int, outcome string) []byte {
	return fmt.Appendf(body, `{"id":%q,"customer":%q,"environment":%q,"type":"delivery","outcome":%q,"latency_ms":%d}`+"\n",
		id, corpus.CustomerName(customer), liveEnvironment, outcome, 20+customer%300)
}

func (r *activityRun) keepSending(ctx context.Context) error {
	const requestsPerSecond = 10
	for sent, tick := 0, time.Tick(time.Second/requestsPerSecond); ctx.Err() == nil; <-tick {
		var body []byte
		for range livePerSecond / requestsPerSecond {
			sent++
			body = appendLive(body, rand.Text(), sent*7919%r.Customers, "succeeded")
		}
		if err := r.portal.Send(ctx, body); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

// timeRanking checks the operators' list of the last whole day against the generator.
func (r *activityRun) timeRanking(ctx context.Context) error {
	type counts struct{ Events, Failed int }
	want := map[string]counts{}
	for hour := corpus.ActivityHours - 24; hour < corpus.ActivityHours; hour++ {
		for _, d := range r.Hour(nil, hour) {
			c := want[corpus.CustomerName(d.Customer)]
			if c.Events++; d.Outcome == "failed" {
				c.Failed++
			}
			want[corpus.CustomerName(d.Customer)] = c
		}
	}
	path := projectPath + "customers?environment=" + corpus.ActivityEnvironment + "&from=" + r.End.Add(-24*time.Hour).UTC().Format(time.RFC3339)
	var times []time.Duration
	for range r.runs {
		var list struct {
			Rows []struct {
				counts
				Customer string
			}
		}
		timing, err := r.portal.Time(ctx, "", http.MethodGet, path, "", &list)
		if err != nil || len(list.Rows) != min(len(want), 100) {
			return errors.Join(fmt.Errorf("the ranking has %d customers", len(list.Rows)), err)
		}
		for _, row := range list.Rows {
			if row.counts != want[row.Customer] {
				return fmt.Errorf("the ranking has %+v, not %+v", row, want[row.Customer])
			}
		}
		times = append(times, timing.Answered.Sub(timing.Asked))
	}
	fmt.Fprintf(&r.report, "| | | Target |\n|---|--:|---|\n| The operators' ranking of a day, median, ms | %.0f | |\n", percentile(times, 50))
	return nil
}
