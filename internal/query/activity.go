package query

import (
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// NewViewerScope returns what is kept of one customer's activity. Without a customer it holds no rows.
func NewViewerScope(viewer event.Viewer, retention time.Duration, now time.Time) Scope {
	if viewer.Customer == "" {
		return Scope{}
	}
	s := NewScope(viewer.Project, viewer.Services, retention, now)
	s.lock.Customer, s.lock.Environment = viewer.Customer, viewer.Environment
	return s.EndingOnTheHour()
}

// EndingOnTheHour moves the end of a scope that has not been given one, so that the rollups reach it.
func (s Scope) EndingOnTheHour() Scope {
	s.to = roundUp(s.to, schema.Hourly)
	return s
}

func roundUp(nanos int64, unit time.Duration) int64 {
	return (nanos + int64(unit) - 1) / int64(unit) * int64(unit)
}

// FromActivityRollups returns the FROM and WHERE clauses for the fewest rollups that fill the scope, and for the
// rows at its edges. Either may be empty. No rollup spans one of cuts, which must be whole quarters of an hour.
func (b *Builder) FromActivityRollups(cuts []time.Time, conditions ...string) (rollups, edges string) {
	const quarter = int64(schema.QuarterHourly)
	from, to := b.scope.from, b.scope.to
	first, last := roundUp(from, schema.QuarterHourly), to/quarter*quarter
	if first >= last {
		return "", b.From(And{}, conditions...)
	}
	if first != from || last != to {
		edges = b.from(And{}, append(slices.Clip(conditions), anyOf(b.between(from, first), b.between(last, to)))...)
	}
	cuts = append(slices.Clip(cuts), time.Unix(0, first), time.Unix(0, last))
	return b.fromTable(schema.ActivityRollups, And{}, append(conditions, b.minutesOf(first, last), b.coarsest(cuts, last-first))...), edges
}

// coarsest is true of the quarters of the hours that are cut, and of the other hours whole.
func (b *Builder) coarsest(cuts []time.Time, length int64) string {
	is := func(resolution time.Duration) string { return fmt.Sprint("resolution = ", resolution.Seconds()) }
	var quarters []int64
	for _, cut := range cuts {
		hour := cut.Truncate(schema.Hourly)
		for at := hour; !hour.Equal(cut) && at.Sub(hour) < schema.Hourly; at = at.Add(schema.QuarterHourly) {
			quarters = append(quarters, at.Unix())
		}
	}
	slices.Sort(quarters)
	switch quarters = slices.Compact(quarters); {
	case len(quarters) == 0:
		return is(schema.Hourly)
	case int64(len(quarters))*int64(schema.QuarterHourly) >= length: // hardly an hour is left whole
		return is(schema.QuarterHourly)
	}
	list := b.Seconds(quarters)
	return anyOf(allOf(is(schema.Hourly), "minute NOT IN "+list), allOf(is(schema.QuarterHourly), "minute IN "+list))
}
