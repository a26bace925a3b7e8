package services

import (
	"context"
	"fmt"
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

// rowsSQL returns a query for the period's rows that match search, which must be added up again.
func (p period) rowsSQL(b *query.Builder, search query.Node, keys []string, figures ...schema.Figure) string {
	return b.RolledUp(p.scope, p.step, search, keys, figures...)
}
