package activity_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/activity"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
)

func testSignal(p *project) {
	now, store, ctx := time.Now(), activity.NewStore(p.Reader, p.catalog), p.t.Context()
	ours, theirs, fine := did("Evt-1", now.Add(-3), event.ActivityFailed), did("evt-1", now.Add(-2), event.ActivityFailed), of("globex", did("3", now.Add(-1), event.ActivitySucceeded))
	ours.OperatorsFault, ours.Message, ours.CorrelationID, ours.TraceID = true, []byte("Disk full"), []byte("Req-7"), [16]byte{15: 1}
	fine.Latency, fine.HasLatency, fine.Milestone, fine.Stages = 1500*time.Microsecond, true, true, []event.Stage{{Name: []byte("queue"), Duration: time.Millisecond}}
	fine.Context = event.AppendObject(nil, []event.Attribute{{Key: []byte("rows"), Value: event.IntValue(40)}})
	frame := p.frame(ours, theirs, fine)
	p.load(frame)
	for search, want := range map[string]string{
		"": "Evt-1 evt-1 3", "id:Evt-1": "Evt-1", "id:evt-1": "evt-1", "id:3": "3", "correlation_id:Req-7": "Evt-1", "disk": "Evt-1", "level:error": "Evt-1",
		"level:warn": "evt-1", "rows:>=40": "3", "latency_ms:1.5": "3", "-latency_ms:*": "Evt-1 evt-1", "milestone:true customer:glo*": "3",
		"trace_id:00000000000000000000000000000001": "Evt-1",
	} {
		node := must(query.Parse(search))
		var (
			ids    []string
			tailed []*activity.EventRow
		)
		page := must(store.Rows(ctx, explore.Selection{Scope: p.scope().Since(now.Add(-time.Minute)), Search: node}, explore.PageRequest{Sort: "time", Limit: 10}))
		for _, row := range page.Rows {
			ids = append(ids, row.ID)
		}
		p.same(search, strings.Join(ids, " "), want)
		p.same("a tail's error", store.FrameRows(frame.Payload, func(row *activity.EventRow) bool {
			if query.Match(node, row) {
				tailed = append(tailed, row)
			}
			return true
		}), nil)
		p.same("a tail of "+search, asJSON(tailed), asJSON(page.Rows))
	}
	for id, want := range map[string]string{"Req-7": "correlation_id:Req-7", "3": "id:3", "globex": "customer:globex"} {
		finds := must(store.Find(ctx, p.scope(), query.ParseID(id), 0))
		if len(finds.Fields) != 1 || finds.Fields[0].Q != want || finds.Fields[0].Count != 1 {
			p.t.Errorf("%s is found in %+v", id, finds.Fields)
		}
	}
	everything := explore.Selection{Scope: p.scope(), Search: query.And{}}
	p.same("the fields", must(store.Fields(ctx, everything, "ro", 10)).Rows, "[{rows 1 false}]")
}

func testRanking(p *project) {
	now := time.Now().Truncate(time.Hour).Add(-23 * time.Minute)
	var events []event.Activity
	add := func(customer string, ago time.Duration, outcome event.ActivityOutcome, count int) {
		for range count {
			events = append(events, of(customer, did(fmt.Sprint(len(events)), now.Add(-ago), outcome)))
		}
	}
	add("Busy", time.Hour, event.ActivityFailed, 5)
	add("Busy", time.Minute, event.ActivitySucceeded, 500)
	add("recovered", day, event.ActivityFailed, 3) // in the rows at the range's edge
	add("recovered", day+1, event.ActivityFailed, 1)
	add("recovered", time.Minute, event.ActivitySucceeded, 1)
	add("blip", 2*time.Hour, event.ActivitySucceeded, 500)
	add("blip", time.Minute, event.ActivityFailed, 1)
	add("broken", 2*time.Hour, event.ActivitySucceeded, 500)
	add("broken", time.Minute, event.ActivityFailed, 2)
	events[len(events)-1].OperatorsFault = true
	p.load(p.frame(events...), p.frameFrom("shop", "staging", did("staged", now, event.ActivityFailed)))
	ranked := func(ranking activity.Ranking) string {
		list := must(activity.NewStore(p.Reader, p.catalog).Rank(p.t.Context(), p.scope().Since(now.Add(-day)), ranking))
		var lines []string
		for _, c := range list.Rows {
			lines = append(lines, fmt.Sprintf("%s %s %d/%d/%d", c.Customer, c.Health, c.OperatorFailures, c.Failed, c.Events))
		}
		return fmt.Sprint(strings.Join(lines, ", "), " ", list.Truncated)
	}
	p.same("all", ranked(activity.Ranking{Limit: 5}), "broken failing 1/2/502, acme failing 0/1/1, recovered degraded 0/3/4, blip degraded 0/1/501, Busy healthy 0/5/505 false")
	p.same("the first", ranked(activity.Ranking{Limit: 1}), "broken failing 1/2/502 true")
	p.same("by name", ranked(activity.Ranking{Limit: 5, Contains: "bUS"}), "Busy healthy 0/5/505 false")
	p.same("by environment", ranked(activity.Ranking{Limit: 5, Environment: "staging"}), "acme failing 0/1/1 false")
}
