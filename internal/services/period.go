package services

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Covered is the range that an answer is really about.
type Covered struct {
	From        time.Time `json:"from" doc:"Before the retention of spans, the range is widened to whole hours."`
	To          time.Time `json:"to"`
	StepSeconds int64     `json:"step_seconds,omitempty"`
}

// period is a range of time that rollups and spans can answer between them.
type period struct {
	scope query.Scope
	step  time.Duration // or zero
	// end is where the scope ends, or the present if that is sooner.
	end time.Time
}

// newPeriod widens what is older than the project's spans to whole hours, which are all that is kept of it.
func newPeriod(ctx context.Context, scope query.Scope, stepText string) (p period, err error) {
	now := time.Now()
	spansKept := now.Add(-api.AccessFrom(ctx).Project.Retention.Of(event.Spans))
	if stepText != "" {
		if p.step, err = explore.ParseStep(stepText); err != nil {
			return p, err
		}
		p.step = roundUp(p.step, time.Minute)
	}
	if scope.From().Before(spansKept) {
		scope = scope.Widened(time.Hour, scope.To().Truncate(time.Hour).Before(spansKept))
		p.step = roundUp(p.step, time.Hour)
	}
	if p.step > time.Hour {
		p.step = roundUp(p.step, time.Hour)
	}
	p.scope, p.end = scope, scope.Before(now).To()
	return p, nil
}

func roundUp(d, unit time.Duration) time.Duration { return (d + unit - 1).Truncate(unit) }

func (p period) covered() Covered {
	return Covered{p.scope.From(), p.end, int64(p.step / time.Second)}
}

// bucketSQL numbers the steps since the epoch.
func (p period) bucketSQL(b *query.Builder) string {
	return fmt.Sprintf("intDiv(toInt64(minute), %s)", b.Int(int64(p.step/time.Second)))
}

func (p period) bucketOf(t time.Time) int64 { return t.UnixNano() / int64(p.step) }

func (p period) startOf(bucket int64) time.Time { return time.Unix(0, bucket*int64(p.step)).UTC() }

// stretch is a part of a period, and what answers it: rollups of a resolution, or with none the spans.
type stretch struct {
	scope      query.Scope
	resolution time.Duration
}

// cover takes whole stretches of the coarsest resolution, and leaves their edges to the finer ones.
func cover(scope query.Scope, resolutions []time.Duration) []stretch {
	if !scope.From().Before(scope.To()) {
		return nil
	}
	if len(resolutions) == 0 {
		return []stretch{{scope, 0}}
	}
	coarsest, finer := resolutions[len(resolutions)-1], resolutions[:len(resolutions)-1]
	first, last := scope.From().Add(coarsest-1).Truncate(coarsest), scope.To().Truncate(coarsest)
	if !first.Before(last) {
		return cover(scope, finer)
	}
	whole := stretch{scope.Since(first).Before(last), coarsest}
	return slices.Concat(cover(scope.Before(first), finer), []stretch{whole}, cover(scope.Since(last), finer))
}

// rowsSQL returns a query for the period's rows that match search, with a column for each of keys and figures.
// They have a minute too, and must be added up again.
func (p period) rowsSQL(b *query.Builder, search query.Node, keys []string, figures ...schema.Figure) string {
	resolutions := slices.DeleteFunc(slices.Clone(schema.Resolutions[:]), func(r time.Duration) bool { return p.step%r != 0 })
	var rolled, raw []string
	for _, s := range cover(p.scope, resolutions) {
		if s.resolution == 0 {
			raw = append(raw, b.During(s.scope))
		} else {
			rolled = append(rolled, fmt.Sprintf("resolution = %s AND %s", b.Uint(uint64(s.resolution.Seconds())), b.During(s.scope)))
		}
	}
	keys = append(slices.Clip(keys), schema.Minute.Name)
	stored, made := slices.Clone(keys), slices.Clone(keys)
	for _, f := range figures {
		stored, made = append(stored, f.Name), append(made, f.Finish(f.Partial))
	}
	sql := fmt.Sprintf("SELECT %s %s", strings.Join(stored, ", "), b.FromParted(schema.SpanRollups, search, rolled))
	if len(raw) > 0 {
		sql += fmt.Sprintf(" UNION ALL SELECT %s %s GROUP BY %s", strings.Join(made, ", "), b.FromParted(schema.Spans, search, raw), strings.Join(keys, ", "))
	}
	return sql
}
