package explore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/patterns"
	"github.com/plimsoll/plimsoll/internal/query"
)

const (
	// A trend is drawn a few centimetres wide.
	usualTrendBuckets = 30
	maxTrendBuckets   = 1000
	// The most patterns there can be asked for, each with the longest trend that is chosen by default.
	maxTrendPoints = 10_000 * 50
)

type patternsInput struct {
	Ranged
	Step  string `query:"step" doc:"The width of a bucket of the trend, such as 30s or 1h. By default there are about 30 buckets."`
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"10000" doc:"The most patterns to return."`
}

// PatternsRequest says how to report the patterns of a selection.
type PatternsRequest struct {
	Limit int
	Step  time.Duration // 0 chooses one
	// The trend reaches from the first row to the last, and further to the scope's start with FillFrom, and up to FillTo.
	FillFrom bool
	FillTo   time.Time
	// Previous is the period to compare with, if there is one.
	Previous *query.Scope
}

// Patterns is the answer to a PatternsRequest.
type Patterns struct {
	Rows      []Pattern `json:"rows" nullable:"false"`
	Total     int64     `json:"total" doc:"The rows in range: the sum of the counts, and other."`
	Other     int64     `json:"other" doc:"The rows that are in none of the patterns listed."`
	Truncated bool      `json:"truncated" doc:"Other is not 0."`
	Start     time.Time `json:"start" doc:"Where the first bucket of each trend starts."`
	StepMS    int64     `json:"step_ms"`
	Compared  bool      `json:"compared" doc:"The equally long period before from is kept, and has rows."`
}

// Pattern is the messages of one template.
type Pattern struct {
	Pattern       string  `json:"pattern" doc:"The text that the messages share, with <*> for what varies."`
	Count         int64   `json:"count"`
	Example       string  `json:"example" doc:"One of the messages, whole."`
	Search        string  `json:"search" doc:"Together with q, it finds exactly these rows."`
	Level         string  `json:"level" doc:"The most severe."`
	Trend         []int64 `json:"trend" nullable:"false"`
	PreviousCount int64   `json:"previous_count"`
	New           bool    `json:"new" doc:"The period before has none."`
}

// RegisterPatterns adds the route of patterns, for a signal that has messages.
func (e *Explorer[Row]) RegisterPatterns(routes Routes) {
	get(e, routes, "/patterns", "Group %s by the pattern of their messages", func(ctx context.Context, s Selection, in patternsInput) (Patterns, error) {
		// Buckets are asked for as those of statistics are.
		stats, err := statsInput{Ranged: in.Ranged, Agg: "count", Step: in.Step}.request(s.Scope)
		if err != nil {
			return Patterns{}, err
		}
		request := PatternsRequest{Limit: in.Limit, Step: stats.Step, FillFrom: stats.FillFrom, FillTo: stats.FillTo}
		if previous, kept := s.Scope.Preceding(stats.FillTo.Sub(s.Scope.From())); kept && stats.FillFrom {
			request.Previous = &previous
		}
		return e.Patterns(ctx, s, request)
	})
}

// Patterns groups all the messages of a selection.
func (e *Explorer[Row]) Patterns(ctx context.Context, selection Selection, request PatternsRequest) (Patterns, error) {
	trend, err := e.trendOf(ctx, selection, request)
	if err != nil {
		return Patterns{}, err
	}
	selection.Scope = selection.Scope.Since(trend.start).Before(trend.end()) // whatever arrives meanwhile
	mined, err := patterns.Mine(e.shapes(ctx, selection, &trend))
	if err != nil {
		return Patterns{}, err
	}
	answer := Patterns{Rows: []Pattern{}, Total: mined.Total, Other: mined.Total, Start: trend.start, StepMS: trend.step.Milliseconds()}
	if request.Previous != nil {
		if answer.Compared, err = e.compare(ctx, mined, Selection{*request.Previous, selection.Search}); err != nil {
			return Patterns{}, err
		}
	}
	found := mined.Largest(min(request.Limit, maxTrendPoints/trend.buckets), trend.buckets)
	examples, err := e.examples(ctx, selection.Scope, found)
	for i, p := range found {
		example, listed := examples[i]
		if !listed {
			continue
		}
		answer.Other -= p.Count
		answer.Rows = append(answer.Rows, Pattern{
			Pattern: p.Text, Count: p.Count, Example: example, Search: query.TemplateSearch(p.Template, p.Excluded...),
			Level: p.Severity[1:], Trend: p.Trend, PreviousCount: p.Previous, New: answer.Compared && p.Previous == 0,
		})
	}
	answer.Truncated = answer.Other > 0
	return answer, err
}

// compare counts the patterns in the period before, and reports whether that has any rows. They need not
// match the search: after an hour without errors, every error is new.
func (e *Explorer[Row]) compare(ctx context.Context, mined *patterns.Result, previous Selection) (bool, error) {
	if total, err := mined.Compare(e.shapes(ctx, previous, nil)); err != nil || total > 0 {
		return total > 0, err
	}
	build := func(b *query.Builder, _ *attributes.Places) clickhouse.Statement {
		return b.Statement("patterns-any", "SELECT 1 "+b.From(query.And{})+" LIMIT 1")
	}
	found, err := Read(ctx, e, previous.Scope, build, func(clickhouse.Row) (bool, error) { return true, nil })
	return len(found) > 0, err
}

// trend is the buckets of time that patterns are counted in.
type trend struct {
	start   time.Time
	step    time.Duration
	buckets int
}

func (t trend) end() time.Time { return t.start.Add(t.step * time.Duration(t.buckets)) }

func (e *Explorer[Row]) trendOf(ctx context.Context, selection Selection, request PatternsRequest) (trend, error) {
	first, last, err := e.extent(ctx, selection, request)
	if err != nil {
		return trend{}, err
	}
	step := request.Step.Truncate(time.Millisecond)
	if step == 0 {
		step = roundStep(time.Duration(last-first) / usualTrendBuckets)
	}
	buckets := last/int64(step) - first/int64(step) + 1
	if buckets > maxTrendBuckets {
		return trend{}, InvalidError(fmt.Sprintf("a trend would have more than %d buckets; use a larger step or a shorter range", maxTrendBuckets))
	}
	return trend{time.Unix(0, first-first%int64(step)).UTC(), step, int(buckets)}, nil
}

// extent returns the first and the last nanosecond that a trend must cover.
func (e *Explorer[Row]) extent(ctx context.Context, selection Selection, request PatternsRequest) (first, last int64, err error) {
	unknown := selection.Scope
	if request.FillFrom {
		unknown = unknown.Since(request.FillTo)
	}
	var ends []int64
	if unknown.From().Before(unknown.To()) {
		build := func(b *query.Builder, _ *attributes.Places) clickhouse.Statement {
			return b.Statement("patterns-extent", "SELECT arrayJoin([min(time), max(time)]) "+b.From(selection.Search)+" HAVING count() > 0")
		}
		if ends, err = Read(ctx, e, unknown, build, func(row clickhouse.Row) (int64, error) { return row.Int(0), nil }); err != nil {
			return 0, 0, err
		}
	}
	if request.FillFrom {
		ends = append(ends, selection.Scope.From().UnixNano())
	}
	if request.FillTo.After(selection.Scope.From()) {
		ends = append(ends, request.FillTo.UnixNano()-1)
	}
	if len(ends) == 0 {
		return 0, 0, nil
	}
	return slices.Min(ends), slices.Max(ends), nil
}

// roundStep returns a step that people count in, and that is not much less than wanted.
func roundStep(wanted time.Duration) time.Duration {
	const day = 24 * time.Hour
	for _, scale := range []struct {
		unit      time.Duration
		multiples []time.Duration
	}{
		{time.Millisecond, []time.Duration{1, 2, 5, 10, 20, 50, 100, 200, 500}},
		{time.Second, []time.Duration{1, 2, 5, 10, 15, 30}},
		{time.Minute, []time.Duration{1, 2, 5, 10, 15, 30}},
		{time.Hour, []time.Duration{1, 2, 3, 6, 12}},
	} {
		for _, multiple := range scale.multiples {
			if step := multiple * scale.unit; step*3 >= wanted*2 {
				return step
			}
		}
	}
	return max(day, wanted.Round(day))
}
