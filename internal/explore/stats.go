package explore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// MaxPoints bounds buckets times groups. A chart draws a few thousand.
const MaxPoints = 200_000

// ErrTooManyPoints refuses more than MaxPoints.
var ErrTooManyPoints = InvalidError(fmt.Sprintf("the answer would have more than %d rows; use a larger step, a shorter range or a lower limit", MaxPoints))

// StatsRequest says how to sum up a selection.
type StatsRequest struct {
	By         []string
	Aggregates []Aggregate // at least one
	Limit      int         // on groups
	SortBy     string      // the name of the aggregate that orders groups, if not the first
	// Contains keeps only the groups whose first value has this text, in any letter case.
	Contains string

	Step time.Duration
	// Empty buckets reach from the first row to the last, and further to the scope's start with FillFrom, and up to FillTo.
	FillFrom bool
	FillTo   time.Time
	// Sliding, if set, makes each bucket hold a window that ends where the bucket does.
	Sliding *Sliding

	// ManySearches says that the aggregates test more searches than are worth grouping by, and that no projection has their fields.
	ManySearches bool
}

// Sliding is windows of one length, whose ends are the multiples of a step from First to Last.
type Sliding struct {
	Window      time.Duration
	First, Last time.Time
}

// Stats is the answer to a StatsRequest.
type Stats struct {
	Rows        []StatsRow `json:"rows" nullable:"false"`
	Truncated   bool       `json:"truncated" doc:"There are more groups than the limit."`
	Approximate []string   `json:"approximate" nullable:"false" doc:"The aggregates that are estimates, because there are too many values to hold, or to gather from shards."`
}

// StatsRow is one group, in one bucket of time if there is a step.
type StatsRow struct {
	Time   time.Time        `json:"time,omitzero" required:"false"`
	Group  map[string]Value `json:"group"`
	Values map[string]Value `json:"values"`

	rank int // of its group, from 1
}

// An exact percentile needs every value on one server, which is not worth more than this from other shards.
const mostGatheredRows = 100_000

// Stats aggregates exactly if memory and the network allow, and otherwise says what it has estimated.
func (e *Explorer[Row]) Stats(ctx context.Context, selection Selection, request StatsRequest) (Stats, error) {
	stats := Stats{Approximate: request.names(Aggregate.isPercentile)}
	var rows int64
	if len(stats.Approximate) > 0 && e.Reader.Sharded() {
		var err error
		if rows, err = e.count(ctx, selection); err != nil {
			return Stats{}, err
		}
	}
	if rows <= mostGatheredRows {
		stats.Approximate = []string{}
	}
	run := func() (err error) {
		build := func(b *query.Builder, _ *attributes.Places) clickhouse.Statement {
			return b.Statement("stats", request.sql(b, selection.Search, stats.Approximate))
		}
		stats.Rows, err = Read(ctx, e, selection.Scope, build, func(row clickhouse.Row) (StatsRow, error) { return request.readRow(row), nil })
		return err
	}
	err := run()
	if all := request.names(Aggregate.mayApproximate); errors.Is(err, clickhouse.ErrOutOfMemory) && len(all) > len(stats.Approximate) {
		stats.Approximate = all
		err = run()
	}
	switch {
	case err != nil:
		return Stats{}, err
	case request.Step > 0:
		return request.fillGaps(stats, selection.Scope)
	case len(stats.Rows) > request.Limit:
		stats.Rows, stats.Truncated = stats.Rows[:request.Limit], true
	}
	return stats, nil
}

func (r StatsRequest) names(wanted func(Aggregate) bool) (names []string) {
	for _, a := range r.Aggregates {
		if wanted(a) {
			names = append(names, a.Name)
		}
	}
	return names
}

// count returns the number of rows in a selection.
func (e *Explorer[Row]) count(ctx context.Context, selection Selection) (int64, error) {
	build := func(b *query.Builder, _ *attributes.Places) clickhouse.Statement {
		return b.Statement("count", fmt.Sprintf("SELECT sum(n) FROM (%s)", new(partials).sql(b, selection.Search)))
	}
	counts, err := Read(ctx, e, selection.Scope, build, func(row clickhouse.Row) (int64, error) { return row.Int(0), nil })
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}

// sql selects each group's values, then its aggregates, and with a step its bucket and rank.
func (r StatsRequest) sql(b *query.Builder, search query.Node, approximate []string) string {
	var columns, groups []string
	parts := partials{aggregates: r.Aggregates, percentiles: map[string]string{}, scattered: r.ManySearches}
	for i, name := range r.By {
		field := b.Field(name)
		keys := field.Keys()
		parts.scattered = parts.scattered || field.IsScattered()
		for k, key := range keys {
			keys[k] = parts.key(key)
		}
		groups = append(groups, fmt.Sprintf("g%d", i))
		// A row without the field is in one group with those where it is null.
		columns = append(columns, fmt.Sprintf("ifNull(nullIf(%s, ''), 'null') AS %s", field.Value(keys), groups[i]))
	}
	for i, a := range r.Aggregates {
		columns = append(columns, fmt.Sprintf("ifNull(%s, '') AS v%d", a.sql(b, &parts, slices.Contains(approximate, a.Name)), i))
	}
	if r.Step > 0 {
		return r.seriesSQL(b, search, &parts, columns, groups)
	}
	sql := fmt.Sprintf("SELECT %s FROM (%s)", strings.Join(columns, ", "), parts.sql(b, search))
	if len(groups) == 0 {
		return sql
	}
	kept := "sum(n) > 0"
	if r.Contains != "" {
		contains := fmt.Sprintf(`positionCaseInsensitiveUTF8(substring(g0, 1 + startsWith(g0, '"')), %s) > 0`, b.Text(r.Contains))
		// ClickHouse tests a WHERE on every row. That pays only where most rows would be groups of their own.
		if b.Field(r.By[0]).InDictionaries() {
			kept = fmt.Sprintf("sumIf(n, %s) > 0", contains)
		} else {
			sql += " WHERE " + contains
		}
	}
	leading := max(0, slices.IndexFunc(r.Aggregates, func(a Aggregate) bool { return a.Name == r.SortBy }))
	return sql + fmt.Sprintf("%s HAVING %s ORDER BY toFloat64OrNull(v%d) DESC NULLS LAST, %s LIMIT %s",
		groupBy(groups), kept, leading, strings.Join(groups, ", "), b.Uint(uint64(r.Limit+1)))
}

// seriesSQL keeps the groups with the most rows, and one more to show that there are more.
func (r StatsRequest) seriesSQL(b *query.Builder, search query.Node, parts *partials, columns, groups []string) string {
	columns = append(columns, r.bucketSQL(b, parts)+" AS bucket")
	from := fmt.Sprintf("FROM (%s)%s HAVING sum(n) > 0", parts.sql(b, search), groupBy(append(groups, "bucket")))
	if len(groups) == 0 {
		return fmt.Sprintf("SELECT %s, 1 %s LIMIT %d", strings.Join(columns, ", "), from, MaxPoints+1)
	}
	return fmt.Sprintf(`SELECT * EXCEPT total, dense_rank() OVER (ORDER BY total DESC, %[1]s) AS place
FROM (SELECT %s, sum(sum(n)) OVER (PARTITION BY %[1]s) AS total %[3]s) QUALIFY place <= %s LIMIT %d`,
		strings.Join(groups, ", "), strings.Join(columns, ", "), from, b.Uint(uint64(r.Limit+1)), MaxPoints+1)
}

func (r StatsRequest) bucketSQL(b *query.Builder, parts *partials) string {
	unit := r.Step
	if r.Sliding != nil { // the greatest common divisor, so that a unit is wholly in a window or not at all
		for rest := r.Sliding.Window; rest != 0; {
			unit, rest = rest, unit%rest
		}
	}
	nanos := "toUnixTimestamp64Nano(time)"
	if unit%time.Hour == 0 {
		nanos = "toInt64(" + schema.HourSQL + ") * 1000000000"
	} else if unit%time.Minute == 0 {
		nanos = "toInt64(minute) * 1000000000"
	}
	units := parts.key(fmt.Sprintf("intDiv(%s, %s)", nanos, b.Int(int64(unit))))
	if r.Sliding == nil {
		return units
	}
	step, window := int64(r.Step), int64(r.Sliding.Window)
	return fmt.Sprintf("arrayJoin(range(greatest(intDiv(%[1]s, %[2]s), %[4]s), least(intDiv(%[1]s + %[3]s, %[2]s), %[5]s)))",
		units+" * "+b.Int(int64(unit)), b.Int(step), b.Int(window), b.Int(r.Sliding.First.UnixNano()/step-1), b.Int(r.Sliding.Last.UnixNano()/step))
}

func (r StatsRequest) readRow(row clickhouse.Row) StatsRow {
	result := StatsRow{Group: map[string]Value{}, Values: map[string]Value{}}
	for i, name := range r.By {
		result.Group[name] = fieldValue(row.Text(i))
	}
	row = row.From(len(r.By))
	for i, a := range r.Aggregates {
		result.Values[a.Name] = numberValue(row.Text(i))
	}
	if row = row.From(len(r.Aggregates)); r.Step > 0 {
		result.Time, result.rank = time.Unix(0, row.Int(0)*int64(r.Step)).UTC(), int(row.Int(1))
	}
	return result
}

// fillGaps gives every group a row in every bucket, in order of time and then of size.
func (r StatsRequest) fillGaps(stats Stats, scope query.Scope) (Stats, error) {
	if len(stats.Rows) > MaxPoints {
		return Stats{}, ErrTooManyPoints
	}
	bucketOf := func(t time.Time) int64 { return t.UnixNano() / int64(r.Step) }
	first, last := int64(math.MaxInt64), int64(-1)
	groups := map[int]map[string]Value{}
	if len(r.By) == 0 {
		groups[1] = map[string]Value{}
	}
	for _, row := range stats.Rows {
		if row.rank > r.Limit {
			stats.Truncated = true
			continue
		}
		groups[row.rank] = row.Group
		first, last = min(first, bucketOf(row.Time)), max(last, bucketOf(row.Time))
	}
	if r.FillFrom && scope.From().Before(scope.To()) {
		first, last = bucketOf(scope.From()), max(last, bucketOf(scope.From()))
	}
	if r.FillTo.After(scope.From()) && last >= 0 {
		last = max(last, bucketOf(scope.Before(r.FillTo).To().Add(-1)))
	}
	points := max(0, last-first+1) * int64(len(groups))
	if points > MaxPoints {
		return Stats{}, ErrTooManyPoints
	}

	nothing := map[string]Value{}
	for _, a := range r.Aggregates {
		nothing[a.Name] = a.ofNothing()
	}
	filled := make([]StatsRow, points)
	for i := range filled {
		start := time.Unix(0, (first+int64(i/len(groups)))*int64(r.Step)).UTC()
		filled[i] = StatsRow{Time: start, Group: groups[i%len(groups)+1], Values: nothing}
	}
	for _, row := range stats.Rows {
		if row.rank <= r.Limit {
			filled[int(bucketOf(row.Time)-first)*len(groups)+row.rank-1] = row
		}
	}
	stats.Rows = filled
	return stats, nil
}
