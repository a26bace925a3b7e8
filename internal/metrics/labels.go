package metrics

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/util/annotations"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
)

// texts is a set of labels' names or values.
type texts map[string]struct{}

func (q *querier) LabelNames(ctx context.Context, hints *storage.LabelHints, matchers ...*labels.Matcher) ([]string, annotations.Annotations, error) {
	names := texts{}
	rest := q.recent.each(q.scope, q.period, matchers, func(s *heldSeries, _ period) bool {
		s.labels.Range(func(l labels.Label) { names[l.Name] = struct{}{} })
		return true
	})
	return q.complete(ctx, names, rest, hints, matchers, func(b *query.Builder) string {
		return fmt.Sprintf("arrayJoin(arrayPushBack(label_names, %s))", b.Text(event.NameLabel))
	})
}

func (q *querier) LabelValues(ctx context.Context, name string, hints *storage.LabelHints, matchers ...*labels.Matcher) ([]string, annotations.Annotations, error) {
	values, last := texts{}, ""
	rest := q.recent.each(q.scope, q.period, matchers, func(s *heldSeries, _ period) bool {
		if value := s.labels.Get(name); value != last && value != "" { // sorted neighbours are much alike
			values[value], last = struct{}{}, value
		}
		return name != event.NameLabel
	})
	return q.complete(ctx, values, rest, hints, matchers, func(b *query.Builder) string { return labelSQL(b, name) })
}

// complete adds to found the values of an expression in the rest of the period, and returns the first of all in order.
func (q *querier) complete(ctx context.Context, found texts, rest period, hints *storage.LabelHints, matchers []*labels.Matcher,
	expression func(*query.Builder) string,
) ([]string, annotations.Annotations, error) {
	limit := maxQueryBytes
	if hints != nil && hints.Limit > 0 {
		limit = hints.Limit
	}
	if !rest.empty() {
		statement := seriesOf(q.during(rest), matchers, "labels", func(b *query.Builder, where string) string {
			return fmt.Sprintf("SELECT %s AS text %s GROUP BY text HAVING text != '' ORDER BY text LIMIT %s", expression(b), where, b.Uint(uint64(limit)))
		})
		if err := q.reader.Read(ctx, q.scope.Lock(), statement, func(row clickhouse.Row) error {
			const entryBytes = 64
			found[string(row.Text(0))] = struct{}{}
			return q.hold(entryBytes + row.Bytes())
		}); err != nil {
			return nil, nil, err
		}
	}
	return slices.Sorted(maps.Keys(found))[:min(len(found), limit)], nil, nil
}
