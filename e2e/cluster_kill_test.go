package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
)

var earlierBuild = flag.String("upgrade-from", "", "the binary that the nodes of TestEveryPartOfAClusterIsKilledInTurn run until they are killed")

const linesPerRound = 20

// traffic is rounds of every signal, which are the same for any project.
type traffic struct {
	t     *testing.T
	began time.Time

	rounds     atomic.Int64
	unanswered []int // the rounds whose lines got no reply
}

// at gives each record a time of its own, so that lists have one order.
func (f *traffic) at(round, record int) time.Time {
	return f.began.Add(time.Duration(round)*100*time.Millisecond + time.Duration(record)*time.Millisecond)
}

func (f *traffic) lines(p *harness.Project, round int) harness.Request {
	var rows []string
	for row := range linesPerRound {
		rows = append(rows, harness.JSON(fields{
			"time": stamp(f.at(round, row).Add(-time.Duration(row%2) * day)), "service": fmt.Sprint("service-", row%3), "level": []string{"info", "warn"}[round%2],
			"message": fmt.Sprintf("row %d of round %d", row, round), "trace_id": traceID(round), "round": round, "row": row, fmt.Sprint("extra_", round/10): 1.5 * float64(row),
		}))
	}
	return p.Ingestion(rows...)
}

// withIDs returns the requests that may be sent again. Each trace has a span in the next round too, so its spans are on both shards.
func (f *traffic) withIDs(p *harness.Project, round int) []harness.Request {
	at := f.at(round, 0)
	call := modelSpan(round, f.at(round, 1), "gpt-4o", fields{"gen_ai.usage.input_tokens": 100 + round, "gen_ai.usage.output_tokens": 7, "gen_ai.input.messages": fmt.Sprint("question ", round)})
	call["spanId"], call["parentSpanId"] = spanID(2), spanID(1)
	delta := numberAt(at, 1, nil)
	delta["startTimeUnixNano"] = unixNano(f.at(round-1, 0))
	event := fields{"event_id": traceID(1 + round), "timestamp": stamp(at), "user": fields{"id": round % 5}, "exception": []fields{{"type": []string{"Alpha", "Beta"}[round%2]}}}
	return []harness.Request{
		p.Export(spansOf("shop", serverSpan(round, 1, at, time.Duration(1+round)*time.Millisecond), call)),
		p.Export(spansOf("stock", serverSpan(max(0, round-1), 3+min(round, 1), f.at(round, 2), time.Millisecond, childOf(1), failing()))),
		{Method: http.MethodPost, Path: fmt.Sprintf("/api/%d/store/?sentry_key=%s", p.ID, p.Key), Body: harness.JSON(event)},
		{Method: http.MethodPost, Path: "/ingest/activity", Secret: p.Key, Body: harness.JSON(fields{
			"id": fmt.Sprint("D-", round), "time": stamp(at), "customer": "acme", "type": "delivery", "outcome": []string{"succeeded", "failed"}[round%2], "latency_ms": round,
		})},
		metricsExport(p, gaugeOf("level", numberAt(at, round, nil)), counterOf("orders", deltaTemporality, delta)),
	}
}

// send gives a round's lines to one node that is up, and all else to both at once, as a client does that has lost patience.
func (f *traffic) send(nodes []*harness.App) bool {
	round := int(f.rounds.Load())
	for i := range f.withIDs(nodes[0].Project, round) {
		var (
			sending  sync.WaitGroup
			accepted atomic.Bool
		)
		for _, node := range nodes {
			sending.Go(func() {
				if f.try(node, f.withIDs(node.Project, round)[i]) == acknowledged {
					accepted.Store(true)
				}
			})
		}
		if sending.Wait(); !accepted.Load() {
			return false
		}
	}
	for i, result := round, refused; result == refused && f.t.Context().Err() == nil; i++ {
		node := nodes[i%len(nodes)]
		if result = f.try(node, f.lines(node.Project, round)); result == unanswered {
			f.unanswered = append(f.unanswered, round)
		}
	}
	f.rounds.Add(1)
	return true
}

func (f *traffic) try(node *harness.App, request harness.Request) outcome {
	switch reply, err := node.Try(request); {
	case err == harness.ErrDown: //nolint:errorlint // it is never wrapped
		return refused
	case err != nil:
		return unanswered
	case reply.Status != http.StatusOK:
		f.t.Errorf("%s got status %d: %s", request.Path, reply.Status, reply.Body)
	}
	return acknowledged
}

func (f *traffic) awaitRounds(more int64) {
	f.t.Helper()
	want := f.rounds.Load() + more
	harness.Wait(f.t, "more requests to be acknowledged", func() bool { return f.rounds.Load() >= want })
}

// ofTheStore is what names a row's place or its project's key, and not its content.
var ofTheStore = regexp.MustCompile(`"next_cursor":"[^"]*"|"row_ids":\[[^\]]*\]|"key_id":\d+`)

func (f *traffic) answers(p *harness.Project) map[string]string {
	until := f.at(int(f.rounds.Load()), 0).Add(time.Minute)
	answers, during := map[string]string{}, []string{"from=" + stamp(f.began.Add(-2*day)), "to=" + stamp(until)}
	for _, read := range [][]string{
		{"/logs", "q=round:*", "limit=1000"}, {"/logs", `q="row 7" service:service-1 extra_1:>3`}, {"/logs/patterns", "q=round:*"}, {"/logs/fields", "q=round:*"},
		{"/logs/stats", "q=round:*", "by=round", "agg=count,distinct(row),sum(row)", "limit=10000"}, {"/logs/stats", "q=round:*", "by=service,level", "step=1h"},
		{"/logs/stats", "q=round:*", "by=service", "agg=p95(round),avg(extra_0),distinct(round)"}, {"/logs/values", "field=row"},
		{"/spans", "limit=1000"}, {"/spans/stats", "by=service", "agg=count,p50(duration_ms)"}, {"/traces/" + traceID(3)}, {"/services"}, {"/services/map"}, {"/services/latencies"},
		{"/errors/stats", "by=title", "agg=count,distinct(user)"}, {"/llm", "limit=1000"}, {"/llm", "q=question"}, {"/llm/stats", "by=model", "agg=count,sum(cost_usd),sum(input_tokens)"},
		{"/activity", "limit=1000"}, {"/activity/stats", "by=outcome"}, {"/customers"},
	} {
		answers[fmt.Sprint(read)] = ofTheStore.ReplaceAllString(p.Get(read[0], slices.Concat(read[1:], during)...).OK().Body, "")
	}
	for _, issue := range issueRows(p) {
		answers[issue.Title] = fmt.Sprint(issue.Count, issue.Users)
	}
	for _, expr := range []string{"sum(count_over_time(level[1h]))", "sum(sum_over_time(level[1h]))", "sum(orders_total)"} {
		answers[expr] = harness.JSON(p.PromQL(expr, "time="+seconds(until.UnixMilli())))
	}
	return answers
}

func TestEveryPartOfAClusterIsKilledInTurn(t *testing.T) {
	t.Parallel()
	postgres, cluster := storetest.StartPostgres(t), harness.HostCluster(t, 2)
	nodes := suite.Of(*earlierBuild).StartNodes(t, 2, postgres.DSN(), cluster.Args("--outbound-allow", "127.0.0.1")...)
	for _, node := range nodes {
		node.WaitReadable()
	}
	watch := newAlert(t, nodes[0].Project, fields{"q": "outage:*", "by": "outage", "above": 0, "window": "1h"})
	f := &traffic{t: t, began: time.Now().Add(-20 * time.Minute).Truncate(time.Second)}
	stop := keepSending(t, func() bool { return f.send(nodes) })

	var told []string
	outage := func(name string, survivor *harness.App, kill, meanwhile, revive func()) {
		f.awaitRounds(3)
		kill()
		survivor.Send(harness.JSON(fields{"message": "down", "outage": name}))
		told = append(told, "firing "+name)
		f.awaitRounds(4)
		meanwhile()
		revive()
		watch.notices(len(told))
		// A notice that was sent and not yet recorded is sent again, with the same id.
		harness.Wait(t, "the notice to be recorded", func() bool {
			var page struct{ Rows []struct{ State string } }
			if reply := survivor.Get("/deliveries"); reply.Status == http.StatusOK {
				reply.Into(&page)
			}
			return len(page.Rows) >= len(told) && !slices.ContainsFunc(page.Rows, func(row struct{ State string }) bool { return row.State != "delivered" })
		})
	}
	for i, node := range nodes {
		outage(fmt.Sprint("node-", i), nodes[1-i], node.Kill, func() { watch.notices(len(told)) }, func() {
			node.UpgradeTo(suite)
			node.Restart()
			node.WaitReadable()
		})
	}
	for i, shard := range cluster.Shards {
		outage(fmt.Sprint("shard-", i), nodes[i], shard.Kill, func() {
			before := logsOn(t, cluster.Shards[1-i], nodes[0].Project)
			harness.Wait(t, "lines to go around", func() bool { return logsOn(t, cluster.Shards[1-i], nodes[0].Project) >= before+3*linesPerRound })
		}, shard.Start)
	}
	outage("postgres", nodes[0], postgres.Crash, func() {}, postgres.Restart)
	f.awaitRounds(3)
	stop()
	for _, node := range nodes {
		node.WaitLoaded()
	}

	rounds, alone := int(f.rounds.Load()), suite.NewProject(t)
	t.Logf("%d rounds, of which %d got no reply for their lines", rounds, len(f.unanswered))
	for round := range rounds {
		for _, request := range f.withIDs(alone, round) {
			alone.Do(request).OK()
		}
		if !slices.Contains(f.unanswered, round) || nodes[0].Count(fmt.Sprint("q=round:", round)) > 0 {
			alone.Do(f.lines(alone, round)).OK()
		}
	}
	alone.WaitLoaded()
	equal(t, "the spans on one machine", alone.OfSpans().Count(), 3*rounds)
	want := f.answers(alone)
	for _, node := range nodes {
		for read, answer := range f.answers(node.Project) {
			equal(t, read, answer, want[read])
		}
	}
	for _, shard := range cluster.Shards {
		for _, table := range []string{"log_events", "span_events", "error_events", "llm_calls", "activity_events", "metric_samples"} {
			equal(t, "a shard has rows in "+table, shard.SQL("SELECT toString(count() > 0) FROM "+table+" WHERE project = 1"), []string{"1"})
		}
	}
	equal(t, "the notices", watch.told(len(told)), told)
}
