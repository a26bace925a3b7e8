package activity

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Insights sums up a customer's 24 hours before now.
func (r *Reads) Insights(ctx context.Context, viewer event.Viewer, now time.Time) (event.Insights, error) {
	scope, err := r.scope(viewer, now)
	if err != nil {
		return event.Insights{}, err
	}
	from := now.Add(-day)
	s, err := r.sum(ctx, scope.Since(from), []time.Time{from})
	if err != nil {
		return event.Insights{}, err
	}
	b := &s.buckets[0]
	insights := event.Insights{
		Health: b.health(), Outcomes: b.Outcomes, AvgLatencyMS: b.average(), P95LatencyMS: b.latencies.percentile(0.95),
		LastEventAt: timeIfAny(b.lastEvent), LastSuccessAt: timeIfAny(b.lastSuccess),
	}
	if finished := b.Succeeded + b.Failed; finished > 0 {
		insights.SuccessRate = new(float64(b.Succeeded) / float64(finished))
	}
	insights.Types, insights.Failures = s.byKind()
	for i := range insights.Failures {
		insights.Failures[i].Explanation = r.Explain(viewer.Project, insights.Failures[i].FailureCategory)
	}
	return insights, nil
}

// Metrics returns a customer's hours of a day or a week, or days of a month, by the clock of a time zone.
// The last is the one that now is in. By default the range is a day, and the zone UTC.
func (r *Reads) Metrics(ctx context.Context, viewer event.Viewer, rangeName, zone string, now time.Time) (event.CustomerMetrics, error) {
	c, known := map[string]chart{"day": {"hour", 24}, "week": {"hour", 7 * 24}, "month": {"day", 30}}[cmp.Or(rangeName, "day")]
	if !known {
		return event.CustomerMetrics{}, invalid("range must be day, week or month")
	}
	location, err := time.LoadLocation(zone)
	if err != nil || location == time.Local {
		return event.CustomerMetrics{}, invalid("time_zone must be a name such as UTC, Europe/Paris or Asia/Kolkata")
	}
	scope, err := r.scope(viewer, now)
	if err != nil {
		return event.CustomerMetrics{}, err
	}
	starts, end := c.buckets(now.In(location))
	s, err := r.sum(ctx, scope.Since(starts[0]).Before(end), starts)
	if err != nil {
		return event.CustomerMetrics{}, err
	}
	metrics := event.CustomerMetrics{Step: c.step}
	for i := range s.buckets {
		b := &s.buckets[i]
		metrics.Rows = append(metrics.Rows, event.MetricsBucket{
			Time: starts[i], Outcomes: b.Outcomes, AvgLatencyMS: b.average(), P50LatencyMS: b.latencies.percentile(0.5), P95LatencyMS: b.latencies.percentile(0.95),
		})
	}
	metrics.Types, _ = s.byKind()
	return metrics, nil
}

// chart is so many hours or days.
type chart struct {
	step  string
	count int
}

// buckets returns where each starts, and where the last ends. It watches the clock of now's zone quarter by quarter,
// since a day may have 23 or 25 hours or no midnight, and an hour may come twice.
func (c chart) buckets(now time.Time) (starts []time.Time, end time.Time) {
	at := now.Truncate(schema.QuarterHourly)
	for end = at.Add(schema.QuarterHourly); !c.startsAt(end); {
		end = end.Add(schema.QuarterHourly)
	}
	for ; len(starts) < c.count; at = at.Add(-schema.QuarterHourly) {
		if c.startsAt(at) {
			starts = append(starts, at)
		}
	}
	slices.Reverse(starts)
	return starts, end
}

func (c chart) startsAt(at time.Time) bool {
	before := at.Add(-schema.QuarterHourly)
	if c.step == "day" {
		return at.Day() != before.Day()
	}
	return at.Minute() == 0 || at.Hour() != before.Hour()
}
