// Package explore serves search, statistics, fields and live tail, once for every signal.
package explore

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Signal is what a feature says about its events, which the API shows as Row.
type Signal[Row query.Record] struct {
	Table   *schema.Table
	Catalog *attributes.Catalog
	// Columns are what ReadRow needs, in its order, apart from those of attributes.
	Columns []schema.Column
	ReadRow func(row clickhouse.Row, attributes event.Object) Row
	// Exported are the columns of a CSV export that names none.
	Exported []string
	// FrameRows yields the events of a spool frame's payload, as they will be once stored.
	FrameRows func(payload []byte, yield func(Row) bool) error
	// Foresee, if set, makes such an event what the reader will see once it is loaded.
	Foresee func(query.Scope, Row)
	// Complete, if set, makes stored rows what the reader is to see.
	Complete func(context.Context, query.Scope, []Row) error
}

// Explorer answers questions about one signal.
type Explorer[Row query.Record] struct {
	Signal[Row]
	Reader *clickhouse.Reader
}

// Selection is the rows that a question is about.
type Selection struct {
	Scope  query.Scope
	Search query.Node
}

// A project's keys soon stop moving, so a read that is overtaken this often is better refused.
const maxCompilations = 5

// ErrEnough ends a Read early, and keeps its results up to the one that came with the error.
var ErrEnough = errors.New("enough rows were read")

// Retention returns how long a project keeps the signal.
func (s Signal[Row]) Retention(retention control.Retention) time.Duration {
	return retention.Of(s.Table.Signal)
}

// A page of the last day asks for a little more than 24 hours.
const longestLightRead = 25 * time.Hour

type byKeyKey struct{}

// ByKey marks reads whose rows the sort key finds, which are light however long their scope.
func ByKey(ctx context.Context) context.Context { return context.WithValue(ctx, byKeyKey{}, true) }

// Weigh marks a read of a scope's events as heavy if it covers more than a day.
func Weigh(ctx context.Context, scope query.Scope) context.Context {
	if scope.Before(time.Now()).To().Sub(scope.From()) <= longestLightRead || ctx.Value(byKeyKey{}) != nil {
		return ctx
	}
	return clickhouse.Heavy(ctx)
}

// Read runs the statement that build makes, and returns each of its rows as decode reads it.
func Read[Row query.Record, T any](
	ctx context.Context, e *Explorer[Row], scope query.Scope,
	build func(*query.Builder, *attributes.Places) clickhouse.Statement, decode func(clickhouse.Row) (T, error),
) (results []T, err error) {
	err = e.stream(ctx, scope, build, func() func(clickhouse.Row) error {
		results = []T{}
		return func(row clickhouse.Row) error {
			result, err := decode(row)
			results = append(results, result)
			return err
		}
	})
	if err != nil && !errors.Is(err, ErrEnough) {
		return nil, err
	}
	return results, err
}

// stream runs the statement that build makes, and gives its rows to what begin returns. If a key that
// the statement uses got a new place meanwhile, it may have misread rows, and begins again.
func (e *Explorer[Row]) stream(
	ctx context.Context, scope query.Scope,
	build func(*query.Builder, *attributes.Places) clickhouse.Statement, begin func() (visit func(clickhouse.Row) error),
) error {
	places, err := e.Catalog.Project(ctx, scope.Lock().Project)
	if err != nil {
		return err
	}
	for range maxCompilations {
		version := places.Version()
		builder := query.NewBuilder(e.Table, scope, places)
		statement := build(builder, places)
		if err := builder.Err(); err != nil {
			return err
		}
		err := e.Reader.Read(Weigh(ctx, scope), scope.Lock(), statement, begin())
		if err != nil && !errors.Is(err, ErrEnough) {
			return err
		}
		if err := e.Catalog.Refresh(ctx, places); err != nil {
			return err
		}
		if places.Version() == version {
			return err
		}
		if fresh := build(query.NewBuilder(e.Table, scope, places), places); fresh.SQL == statement.SQL && slices.Equal(fresh.Parameters, statement.Parameters) {
			return err
		}
	}
	return clickhouse.ErrOverloaded
}
