// Package metrics stores series of samples, and reads them for Prometheus's engine.
package metrics

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/query"
)

// What one query may hold of ClickHouse's rows. A float takes about three bytes.
const maxQueryBytes = 256 << 20

// A native histogram's hint of a reset comes from the sample before it, so a selection is read from this much earlier.
const leadIn = time.Minute

// ErrTooMuch reports a query that selects more than one may hold in memory.
var ErrTooMuch = fmt.Errorf("the query selects more than %d MiB of series and samples; shorten its range or add labels to its selectors", maxQueryBytes>>20)

// Store reads metrics.
type Store struct {
	reader *clickhouse.Reader
	recent *Recent
}

// NewStore returns a store that answers from recent what it can. That must be the Sink's, or nil.
func NewStore(reader *clickhouse.Reader, recent *Recent) *Store { return &Store{reader, recent} }

// Queryable returns the series in scope. They always come sorted by their labels, with deltas added up.
// A selection with the hint Func "series" reads no samples.
func (s *Store) Queryable(scope query.Scope) storage.Queryable { return s.queryable(scope, false) }

// Stepwise is Queryable for a caller that, where its hints have a Step and a Range, looks only at the Range that begins at
// each Step from Start. Prometheus's engine does not keep to that by itself: its hints for a subquery look the same.
func (s *Store) Stepwise(scope query.Scope) storage.Queryable { return s.queryable(scope, true) }

func (s *Store) queryable(scope query.Scope, stepwise bool) storage.Queryable {
	return storage.QueryableFunc(func(first, last int64) (storage.Querier, error) {
		return &querier{Store: s, scope: scope, period: periodOf(scope).within(period{first, last}), stepwise: stepwise}, nil
	})
}

// period is milliseconds since the Unix epoch, with both ends included.
type period struct{ first, last int64 }

func periodOf(scope query.Scope) period {
	const almostOne = time.Millisecond - 1
	return period{scope.From().Add(almostOne).UnixMilli(), scope.To().Add(almostOne).UnixMilli() - 1}
}

func (p period) within(other period) period {
	return period{max(p.first, other.first), min(p.last, other.last)}
}

func (p period) empty() bool { return p.first > p.last }

// querier is a storage.Querier, for one query.
type querier struct {
	*Store
	scope    query.Scope
	period   period
	stepwise bool
	held     atomic.Int64 // bytes, towards maxQueryBytes
}

func (q *querier) Close() error { return nil }

func (q *querier) hold(bytes int) error {
	if q.held.Add(int64(bytes)) > maxQueryBytes {
		return ErrTooMuch
	}
	return nil
}

// during narrows the scope to a period within it.
func (q *querier) during(p period) query.Scope {
	return q.scope.Since(time.UnixMilli(p.first)).Before(time.UnixMilli(p.last + 1))
}

// selection is what to read.
type selection struct {
	period
	matchers    []*labels.Matcher
	withSamples bool
	windows     windows // if set, samples outside them may be left out, unless they are deltas
}

// windows are stretches of some width, one at each step from origin.
type windows struct{ origin, width, step int64 }

func (q *querier) Select(ctx context.Context, _ bool, hints *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
	if hints == nil {
		hints = &storage.SelectHints{Start: q.period.first, End: q.period.last}
	}
	asked := q.period.within(period{hints.Start, hints.End})
	read := selection{period: asked, matchers: matchers, withSamples: hints.Func != "series"}
	if lead := leadIn.Milliseconds(); read.withSamples && !asked.empty() {
		read.first = max(asked.first-lead, periodOf(q.scope).first)
		if q.stepwise && hints.Range > 0 && hints.Range+lead < hints.Step {
			read.windows = windows{origin: hints.Start - lead, width: hints.Range + lead, step: hints.Step}
		}
	}
	found, err := q.find(ctx, read)
	if err == nil && slices.ContainsFunc(found, func(s series) bool { return s.deltas }) {
		err = q.addEarlier(ctx, read, hints, found)
	}
	if err != nil {
		return storage.ErrSeriesSet(err)
	}
	if found = joinAlike(found); hints.Limit > 0 {
		found = found[:min(len(found), hints.Limit)]
	}
	for i := range found {
		found[i].first = asked.first
	}
	return &seriesSet{list: found}
}

// find returns the matching series in order. One that is both in memory and before that is listed twice.
func (q *querier) find(ctx context.Context, asked selection) ([]series, error) {
	found, rest := q.recent.find(q.scope, asked)
	if !rest.empty() {
		stored, err := q.storedSeries(ctx, rest, asked.matchers)
		if err == nil && asked.withSamples {
			stored, err = q.withSamples(ctx, rest, asked.windows, stored)
		}
		if err != nil {
			return nil, err
		}
		found = append(stored, found...)
	}
	slices.SortFunc(found, func(a, b series) int { // which takes one pass over a metric from memory
		if order := compareSeries(a, b); order != 0 || !asked.withSamples {
			return order
		}
		return cmp.Compare(a.chunks[0].earliest, b.chunks[0].earliest)
	})
	return found, nil
}
