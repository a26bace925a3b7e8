package promapi

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/util/annotations"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
)

// labelsOnly is the function that hints name where no samples are wanted.
const labelsOnly = "series"

// allSeries is what one request can select: the series that were sent, and those that are derived from events.
type allSeries struct {
	stored  storage.Queryable
	derived deriver
	steps   steps
	// operators are as from firstOperators.
	operators map[*labels.Matcher]parser.Node
}

func (e *Engine) seriesOf(scope query.Scope) *allSeries {
	return &allSeries{stored: e.config.Stored(scope), derived: deriver{config: e.config, lock: scope.Lock(), now: time.Now()}}
}

// Querier implements storage.Queryable.
func (s *allSeries) Querier(from, to int64) (storage.Querier, error) {
	stored, err := s.stored.Querier(from, to)
	if err != nil {
		return nil, storageError{err}
	}
	return querier{stored, &s.derived, s.steps, s.operators, from, to}, nil
}

// querier leaves it to its caller to sort the names and values of labels, and to drop those that repeat.
type querier struct {
	storage.Querier
	derived   *deriver
	steps     steps
	operators map[*labels.Matcher]parser.Node
	from, to  int64
}

func (q querier) Select(ctx context.Context, sorted bool, hints *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
	if naming(matchers) == nil {
		return markedSet{bounded(q.Querier.Select(ctx, sorted, q.steps.exact(hints), matchers...), hints, q.operators[matchers[0]])}
	}
	series, err := q.derived.series(ctx, q.from, hints, matchers)
	if err != nil {
		return markedSet{storage.ErrSeriesSet(err)}
	}
	return &listSet{rest: series}
}

func (q querier) LabelNames(ctx context.Context, hints *storage.LabelHints, matchers ...*labels.Matcher) ([]string, annotations.Annotations, error) {
	if naming(matchers) == nil {
		return q.Querier.LabelNames(ctx, hints, matchers...)
	}
	var names []string
	err := q.eachDerivedLabel(ctx, matchers, func(label labels.Label) { names = append(names, label.Name) })
	return names, nil, err
}

func (q querier) LabelValues(
	ctx context.Context, name string, hints *storage.LabelHints, matchers ...*labels.Matcher,
) (values []string, notes annotations.Annotations, err error) {
	if naming(matchers) != nil {
		err = q.eachDerivedLabel(ctx, matchers, func(label labels.Label) {
			if label.Name == name {
				values = append(values, label.Value)
			}
		})
		return values, nil, err
	}
	values, notes, err = q.Querier.LabelValues(ctx, name, hints, matchers...)
	// A list of metrics, or a search among their names, has the derived ones too.
	if name == event.NameLabel && !slices.ContainsFunc(matchers, func(m *labels.Matcher) bool { return m.Name != name }) {
		for metric := range derivedByName {
			if labels.Selector(matchers).Matches(labels.FromStrings(name, metric)) {
				values = append(slices.Clip(values), metric)
			}
		}
	}
	return values, notes, err
}

func (q querier) eachDerivedLabel(ctx context.Context, matchers []*labels.Matcher, visit func(labels.Label)) error {
	all, err := q.derived.series(ctx, q.from, &storage.SelectHints{Start: q.from, End: q.to, Func: labelsOnly}, matchers)
	for _, series := range all {
		series.Labels().Range(visit)
	}
	return err
}

type listSet struct {
	current storage.Series
	rest    []storage.Series
}

func (s *listSet) Next() bool {
	if len(s.rest) == 0 {
		return false
	}
	s.current, s.rest = s.rest[0], s.rest[1:]
	return true
}

func (s *listSet) At() storage.Series              { return s.current }
func (*listSet) Err() error                        { return nil }
func (*listSet) Warnings() annotations.Annotations { return nil }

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
