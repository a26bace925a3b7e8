package services

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Figures is how some groups of spans performed.
type Figures struct {
	Rows      []Performance `json:"rows" nullable:"false"`
	Truncated bool          `json:"truncated" doc:"There are more groups than the limit."`
	Covered
}

// Performance is one group, in one bucket of time if there is a step.
type Performance struct {
	Time    time.Time         `json:"time,omitzero" required:"false"`
	Group   map[string]string `json:"group"`
	Count   int64             `json:"count"`
	Errors  int64             `json:"errors"`
	Rate    float64           `json:"rate" doc:"Spans a second."`
	TotalMS float64           `json:"total_ms"`
	P50MS   *float64          `json:"p50_ms" doc:"The percentiles are within 1% of the exact ones."`
	P95MS   *float64          `json:"p95_ms"`
	P99MS   *float64          `json:"p99_ms"`

	first time.Time // the minute of its first span
}

type figuresInput struct {
	OfCategory
	By          string `query:"by" default:"service" maxLength:"200" doc:"Any of service, environment, version, category, operation and peer, or none."`
	Sort        string `query:"sort" default:"-count" maxLength:"200" doc:"A figure or one of by, with a leading - for descending."`
	Limit       int    `query:"limit" default:"100" minimum:"1" maximum:"10000" doc:"The most groups to return."`
	Percentiles bool   `query:"percentiles" default:"true" doc:"Leaving them out is quicker."`
}

// question is a figuresInput that has been read.
type question struct {
	period
	search      query.Node
	by          []string
	percentiles bool
}

// sortable gives the name in SQL of each figure.
var sortable = map[string]string{
	"count": "n", "rate": "n", "errors": "failed", "total_ms": "total", "p50_ms": "p[1]", "p95_ms": "p[2]", "p99_ms": "p[3]",
}

func (s Services) figures(ctx context.Context, selection explore.Selection, in figuresInput) (figures Figures, err error) {
	q := question{percentiles: in.Percentiles}
	for _, field := range explore.SplitList(in.By) {
		if in.By == "none" {
			break
		}
		if err := checkField("by", field); err != nil {
			return figures, err
		}
		q.by = append(q.by, field)
	}
	q.search = in.narrowed(selection.Search, slices.Contains(q.by, schema.Category.Name))
	if q.period, err = newPeriod(ctx, selection.Scope, in.Step); err != nil {
		return figures, err
	}
	if figures.Rows, err = s.totals(ctx, q, in.Sort, in.Limit+1); err != nil {
		return figures, err
	}
	figures.Covered = q.covered()
	if len(figures.Rows) > 0 && in.From == "" { // or every rate would be spread over all of retention
		earliest := slices.MinFunc(figures.Rows, func(a, b Performance) int { return a.first.Compare(b.first) })
		figures.From = q.scope.Since(earliest.first).From()
	}
	if len(figures.Rows) > in.Limit {
		figures.Rows, figures.Truncated = figures.Rows[:in.Limit], true
	}
	if q.step > 0 {
		figures.Rows, err = s.series(ctx, q, figures)
	}
	for i := range figures.Rows {
		figures.Rows[i].setRate(figures.Covered)
	}
	return figures, err
}

// setRate divides by the part of the row's bucket that is covered, so that a chart does not sag at its ends.
func (p *Performance) setRate(c Covered) {
	from, to := c.From, c.To
	if c.StepSeconds > 0 {
		from = slices.MaxFunc([]time.Time{from, p.Time}, time.Time.Compare)
		to = slices.MinFunc([]time.Time{to, p.Time.Add(time.Duration(c.StepSeconds) * time.Second)}, time.Time.Compare)
	}
	if to.After(from) {
		p.Rate = float64(p.Count) / to.Sub(from).Seconds()
	}
}

// totals returns the first groups over the whole period.
func (s Services) totals(ctx context.Context, q question, sort string, limit int) (rows []Performance, err error) {
	field, descending := strings.CutPrefix(sort, "-")
	order, known := sortable[field]
	if slices.Contains(q.by, field) {
		order = field
	} else if !known {
		return nil, explore.InvalidError(fmt.Sprintf("sort: %q is neither one of by nor count, errors, rate, total_ms, p50_ms, p95_ms or p99_ms", field))
	}
	q.percentiles = q.percentiles && q.step == 0 || strings.HasPrefix(order, "p[")
	if q.step = 0; descending {
		order += " DESC"
	}
	rows = []Performance{}
	err = s.read(ctx, q.scope, "services", func(b *query.Builder) string {
		return fmt.Sprintf("%s ORDER BY %s LIMIT %s", q.sql(b, "1"), strings.Join(append([]string{order}, q.by...), ", "), b.Uint(uint64(limit)))
	}, func(row clickhouse.Row) error {
		rows = append(rows, q.readRow(row))
		return nil
	})
	return rows, err
}

// series gives each of the groups a row in every bucket, in order of time and then of the groups.
func (s Services) series(ctx context.Context, q question, groups Figures) ([]Performance, error) {
	if len(groups.Rows) == 0 {
		return groups.Rows, nil
	}
	first, last := q.bucketOf(groups.From), q.bucketOf(groups.To.Add(-1))
	if (last-first+1)*int64(len(groups.Rows)) > explore.MaxPoints {
		return nil, explore.ErrTooManyPoints
	}
	places := map[string]int{}
	for i, group := range groups.Rows {
		places[q.name(group)] = i
	}
	var found []Performance
	err := s.read(ctx, q.scope, "service-series", func(b *query.Builder) string {
		if !groups.Truncated {
			return q.sql(b, "1")
		}
		return q.sql(b, q.amongSQL(b, groups.Rows))
	}, func(row clickhouse.Row) error {
		p := q.readRow(row)
		if _, wanted := places[q.name(p)]; wanted { // another may have begun meanwhile
			found, last = append(found, p), max(last, q.bucketOf(p.Time)) // a sender's clock may be ahead
		}
		return nil
	})
	rows := make([]Performance, max(0, last-first+1)*int64(len(places)))
	for i := range rows {
		rows[i] = Performance{Time: q.startOf(first + int64(i/len(places))), Group: groups.Rows[i%len(places)].Group}
	}
	for _, p := range found {
		if bucket := q.bucketOf(p.Time); bucket >= first {
			rows[int(bucket-first)*len(places)+places[q.name(p)]] = p
		}
	}
	return rows, err
}

// name tells groups apart.
func (q question) name(p Performance) (name string) {
	for _, field := range q.by {
		name += fmt.Sprintf("%q", p.Group[field])
	}
	return name
}

// amongSQL is true of the groups' rows, and of few others.
func (q question) amongSQL(b *query.Builder, groups []Performance) string {
	conditions := make([]string, len(q.by))
	for i, field := range q.by {
		values := make([]string, len(groups))
		for k, group := range groups {
			values[k] = group.Group[field]
		}
		slices.Sort(values)
		conditions[i] = field + " IN " + b.Texts(slices.Compact(values))
	}
	return strings.Join(conditions, " AND ")
}

// sql selects what readRow reads.
func (q question) sql(b *query.Builder, condition string) string {
	figures := []schema.Figure{schema.SpanCount, schema.ErrorCount, schema.Microseconds, schema.FirstMinute}
	percentiles := "[nan, nan, nan]"
	if q.percentiles {
		figures, percentiles = append(figures, schema.Durations), schema.PercentilesSQL("sumMap(durations)", "0.5, 0.95, 0.99")
	}
	groups, bucket := q.by, "toInt64(0)"
	if q.step > 0 {
		groups, bucket = append(slices.Clip(groups), "bucket"), q.bucketSQL(b)
	}
	columns := append(slices.Clip(q.by), bucket+" AS bucket", "sum(spans) AS n", "sum(errors) AS failed", "sum(microseconds) AS total",
		"toInt64(min(first_minute))", "("+percentiles+" AS p)[1]", "p[2]", "p[3]")
	return fmt.Sprintf("SELECT %s FROM (%s) WHERE %s GROUP BY %s HAVING n > 0",
		strings.Join(columns, ", "), q.rowsSQL(b, q.search, q.by, figures...), condition, cmp.Or(strings.Join(groups, ", "), "()"))
}

func (q question) readRow(row clickhouse.Row) Performance {
	group := make(map[string]string, len(q.by))
	for i, field := range q.by {
		group[field] = string(row.Text(i))
	}
	row = row.From(len(q.by))
	p := Performance{
		Group: group, Count: row.Int(1), Errors: row.Int(2), TotalMS: float64(uint64(row.Int(3))) / 1e3, first: time.Unix(row.Int(4), 0),
		P50MS: milliseconds(row.Float(5)), P95MS: milliseconds(row.Float(6)), P99MS: milliseconds(row.Float(7)),
	}
	if q.step > 0 {
		p.Time = q.startOf(row.Int(0))
	}
	return p
}

func milliseconds(nanoseconds float64) *float64 {
	if math.IsNaN(nanoseconds) {
		return nil
	}
	return new(math.Round(nanoseconds) / 1e6)
}
