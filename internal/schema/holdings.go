package schema

import (
	"strconv"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Holding is what one setting of retention rules.
type Holding struct {
	Name string
	// The first has the rows that users count, and the others what is derived from them.
	Tables []*Table
	// Monthly says that its partitions are months, not days.
	Monthly bool
	// LongLived says that it is those partitions of its table that have that class. No other holding has them.
	LongLived bool
}

// Holdings returns one for each signal, and then the hours and days of spans, which outlive them.
func Holdings() []Holding {
	return []Holding{
		{Name: event.Logs.String(), Tables: []*Table{Logs}},
		{Name: event.Spans.String(), Tables: []*Table{Spans, TraceMinutes, SpanRollups}},
		{Name: event.Errors.String(), Tables: []*Table{Errors}},
		{Name: event.Calls.String(), Tables: []*Table{Calls}},
		{Name: event.Bodies.String(), Tables: []*Table{Bodies}},
		{Name: event.Activities.String(), Tables: []*Table{Activity, ActivityFeed, ActivityRollups, ActivityIDs}, Monthly: true},
		{Name: event.Metrics.String(), Tables: []*Table{MetricSamples, MetricSeries, MetricMetadata}},
		{Name: "rollups", Tables: []*Table{SpanRollups}, Monthly: true, LongLived: true},
	}
}

// End returns where the day or month that begins at start ends.
func (h Holding) End(start time.Time) time.Time {
	if h.Monthly {
		return start.UTC().AddDate(0, 1, 0)
	}
	return start.Add(24 * time.Hour)
}

// Partition is where some rows belong.
type Partition struct {
	Holding
	Start time.Time
}

var holdings = Holdings()

// PartitionOf reads an id such as 20270104-30. It is false of a table that is in no holding.
func PartitionOf(table, id string) (Partition, bool) {
	date, class, _ := strings.Cut(id, "-")
	start, err := time.Parse("20060102", date)
	longLived := table == SpanRollups.Name && class == strconv.Itoa(LongLived)
	for _, h := range holdings {
		for _, t := range h.Tables {
			if t.Name == table && h.LongLived == longLived {
				return Partition{h, start}, err == nil
			}
		}
	}
	return Partition{}, false
}
