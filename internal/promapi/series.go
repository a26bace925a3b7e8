package promapi

import (
	"context"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"

	"github.com/plimsoll/plimsoll/internal/query"
)

// allSeries is what one request can select.
type allSeries struct {
	stored storage.Queryable
}

func (e *Engine) seriesOf(scope query.Scope) *allSeries {
	return &allSeries{stored: e.config.Stored(scope)}
}

// Querier implements storage.Queryable.
func (s *allSeries) Querier(from, to int64) (storage.Querier, error) {
	stored, err := s.stored.Querier(from, to)
	if err != nil {
		return nil, storageError{err}
	}
	return querier{stored}, nil
}

type querier struct{ storage.Querier }

func (q querier) Select(ctx context.Context, sorted bool, hints *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
	return markedSet{q.Querier.Select(ctx, sorted, hints, matchers...)}
}

// storageError marks a failure to read, which the engine would return like its own complaints about an expression.
type storageError struct{ error }

func (e storageError) Unwrap() error { return e.error }

type markedSet struct{ storage.SeriesSet }

func (s markedSet) Err() error {
	if err := s.SeriesSet.Err(); err != nil {
		return storageError{err}
	}
	return nil
}
