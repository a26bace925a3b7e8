package metrics

import (
	"context"
	"fmt"
	"slices"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Metadata is the latest description of a family of metrics, with the fields of event.Metadata.
type Metadata struct{ Name, Type, Unit, Help string }

// Metadata returns the families that have been described since the day on which scope starts, in the order of their names.
// A reader who is restricted to some services gets those that have a series of theirs.
func (s *Store) Metadata(ctx context.Context, scope query.Scope) (all []Metadata, err error) {
	if periodOf(scope).empty() {
		return nil, nil
	}
	statement := clickhouse.Statement{Name: "metrics-metadata"}
	statement.SQL = fmt.Sprintf("SELECT name, type, unit, help FROM %s WHERE project = %s AND minute >= %s ORDER BY name, described DESC LIMIT 1 BY name",
		schema.MetricMetadata.Name, statement.Parameters.Uint(uint64(scope.Lock().Project)), statement.Parameters.Second(scope.From().Truncate(day).Unix()))
	q := &querier{Store: s, scope: scope, period: periodOf(scope)}
	if err := s.reader.Read(ctx, scope.Lock(), statement, func(row clickhouse.Row) error {
		all = append(all, Metadata{string(row.Text(0)), string(row.Text(1)), string(row.Text(2)), string(row.Text(3))})
		return q.hold(row.Bytes())
	}); err != nil {
		return nil, err
	}
	if scope.Lock().Services == nil {
		return all, nil
	}
	visible, _, err := q.LabelValues(ctx, event.NameLabel, nil)
	return slices.DeleteFunc(all, func(m Metadata) bool { return !hasMember(visible, m.Name) }), err
}

// hasMember reports whether any of some sorted names belongs to a family.
func hasMember(names []string, family string) bool {
	return slices.ContainsFunc([]string{"", "_total", "_bucket", "_count", "_sum", "_info", "_gcount"}, func(suffix string) bool {
		_, found := slices.BinarySearch(names, family+suffix)
		return found
	})
}
