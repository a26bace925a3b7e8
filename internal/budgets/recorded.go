package budgets

import (
	"context"
	"fmt"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Recorded is the History in ClickHouse.
type Recorded struct {
	Store  *control.Store
	Reader *clickhouse.Reader
	// Loaded returns once every call that has ended is in the table.
	Loaded func(context.Context) error
}

// Await implements History.
func (r Recorded) Await(ctx context.Context) error { return r.Loaded(ctx) }

// Spent implements History.
func (r Recorded) Spent(ctx context.Context, of Spending, visit func(customer string, spent event.Money) error) error {
	project, _ := r.Store.Project(of.Project)
	scope := query.NewScope(of.Project, nil, time.Duration(project.Retention.LLMDays)*24*time.Hour, time.Now())
	if !of.From.IsZero() {
		scope = scope.Since(of.From)
	}
	b := query.NewBuilder(schema.Calls, scope, nil)
	conditions := []string{
		fmt.Sprintf("standing = %d AND witness = %d", schema.Counts, event.ByProxy),
		schema.CallEndSQL + " < " + b.Int(of.Until.UnixNano()),
	}
	if of.Keys != nil {
		conditions = append(conditions, "key_id IN "+b.Ints(of.Keys))
	}
	if of.Customer != "" {
		conditions = append(conditions, "customer = "+b.Text(of.Customer))
	}
	who := "''"
	if of.ByCustomer {
		who, conditions = "toString(customer)", append(conditions, "customer != ''")
	}
	sql := fmt.Sprintf("SELECT %s AS who, toInt64(least(sum(cost_usd), %s) * %d) AS spent %s GROUP BY who HAVING spent > 0",
		who, ceiling, event.Dollar, b.From(query.And{}, conditions...))
	return r.Reader.Read(ctx, scope.Lock(), b.Statement("spent", sql), func(row clickhouse.Row) error {
		return visit(string(row.Text(0)), event.Money(row.Int(1)))
	})
}
