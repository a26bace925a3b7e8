package prices

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// unpriced stands for the cost of a call that has none, here and in schema.NewPrices.
const unpriced event.Money = -1

// span is a stretch of time in nanoseconds, without its end.
type span struct{ from, to int64 }

// step is as many calls as one mutation takes.
type step struct {
	span
	calls int64
}

// rowsSQL is the condition on the rows of a project and a span that may have a cost.
func rowsSQL(p *clickhouse.Parameters, project event.ProjectID, s span) string {
	return fmt.Sprintf("project = %s AND standing = %d AND minute BETWEEN %s AND %s AND time >= %s AND time < %s",
		p.Uint(uint64(project)), schema.Counts, p.Second(s.from/int64(time.Minute)*60), p.Second(s.to/int64(time.Second)), p.Time(s.from), p.Time(s.to))
}

// plan divides what is left of a job between minutes. A step that was interrupted stays as it was.
func (a *attempt) plan(ctx context.Context) (steps []step, err error) {
	if a.IsWithinStep() {
		steps = []step{{span: span{a.Applied, a.Counted}}}
	}
	interrupted := len(steps)
	s := clickhouse.Statement{Name: "reprice-plan"}
	s.SQL = fmt.Sprintf("SELECT minute, count() FROM %s WHERE %s GROUP BY minute ORDER BY minute",
		schema.Calls.Name, rowsSQL(&s.Parameters, a.job.Project, span{a.Applied, a.job.To}))
	err = a.database.Query(ctx, a.job.Project, s, func(row clickhouse.Row) error {
		start, calls := row.Int(0)*int64(time.Second), row.Int(1)
		minute := span{max(start, a.Applied), min(start+int64(time.Minute), a.job.To)}
		if minute.to > a.Counted && (len(steps) == interrupted || steps[len(steps)-1].calls+calls > a.stepCalls) {
			steps = append(steps, step{span: minute})
		}
		last := &steps[len(steps)-1]
		last.to, last.calls = max(last.to, minute.to), last.calls+calls
		return nil
	})
	return steps, err
}

// changes are the calls of a step whose cost is to be another.
type changes struct {
	calls      int64 // that were compared
	difference big.Int
	spending   control.CostChanges // of the proxied calls
	span       span                // from the first to the last

	block     *clickhouse.Block
	batches   *clickhouse.Numbers[uint64]
	positions *clickhouse.Numbers[uint32]
	costs     *clickhouse.Numbers[int64]
}

func newChanges(within span) *changes {
	block := clickhouse.NewBlock(schema.NewPrices)
	return &changes{
		span: span{within.to, within.from}, spending: control.CostChanges{},
		block: block, batches: clickhouse.NewNumbers[uint64](block, schema.Batch),
		positions: clickhouse.NewNumbers[uint32](block, schema.Position), costs: clickhouse.NewNumbers[int64](block, schema.Cost),
	}
}

func (c *changes) add(batch uint64, position uint32, call *event.Call, old, cost event.Money) {
	c.batches.Set(c.block.Rows, batch)
	c.positions.Set(c.block.Rows, position)
	c.costs.Set(c.block.Rows, int64(cost))
	c.block.Rows++
	c.span = span{min(c.span.from, call.Time), max(c.span.to, call.Time+1)}
	rise := max(cost, 0) - max(old, 0)
	c.difference.Add(&c.difference, big.NewInt(int64(rise)))
	if call.Witness == event.ByProxy {
		who := control.SpenderOf(call)
		c.spending[who] = c.spending[who].Plus(rise)
	}
}

// compare prices each call of a span afresh, as the loader would now.
func (a *attempt) compare(ctx context.Context, within span) (*changes, error) {
	s := clickhouse.Statement{Name: "reprice-read"}
	s.SQL = fmt.Sprintf(`SELECT time, provider, vendor, model, request_model, usage, if(pricing = '%s', reinterpretAsInt64(cost_usd), %d), batch, position, witness, key_id, customer
		FROM %s WHERE %s AND pricing != '%s' AND id NOT IN (SELECT id %s) SETTINGS max_threads = 1`,
		schema.Priced, unpriced, schema.Calls.Name, rowsSQL(&s.Parameters, a.job.Project, within), schema.Unused,
		schema.RetractionsSQL("project = "+s.Parameters.Uint(uint64(a.job.Project))))
	found := newChanges(within)
	return found, a.database.Query(ctx, a.job.Project, s, func(row clickhouse.Row) (err error) {
		call := event.Call{
			Time: row.Int(0), Witness: event.Witness(row.Int(9)), Key: row.Int(10), Tags: event.Tags{Customer: string(row.Text(11))},
			Provider: string(row.Text(1)), Vendor: string(row.Text(2)), Model: string(row.Text(3)), RequestModel: string(row.Text(4)),
		}
		if call.Usage, err = event.ParseUsage(row.Text(5)); err != nil {
			return fmt.Errorf("the usage of a stored call: %w", err)
		}
		if a.job.Subject != "" && !a.prices.table.Involves(&call, a.job.Subject) {
			return nil
		}
		found.calls++
		old, cost := event.Money(row.Int(6)), unpriced
		if quote := a.prices.Price(a.job.Project, &call); quote.Priced {
			cost = quote.Cost
		}
		if cost != old {
			found.add(uint64(row.Int(7)), uint32(row.Int(8)), &call, old, cost)
		}
		return nil
	})
}

func (a *attempt) apply(ctx context.Context, found *changes) error {
	if found.block.Rows == 0 {
		return nil
	}
	if err := a.emptyNewPrices(ctx); err != nil { // it keeps the first of two costs for a call
		return err
	}
	if err := a.database.Insert(ctx, found.block); err != nil {
		return err
	}
	if err := a.mutate(ctx, found.span); err != nil {
		return err
	}
	if err := a.checkNewPricesLasted(ctx); err != nil {
		return err
	}
	return a.emptyNewPrices(ctx)
}

// checkNewPricesLasted notices a restart of ClickHouse, after which a mutation succeeds and changes nothing.
func (a *attempt) checkNewPricesLasted(ctx context.Context) error {
	// The rows of a Join table with two keys can be counted, but not read.
	sql := "SELECT count() FROM " + schema.NewPrices.Name + " SETTINGS optimize_trivial_count_query = 1"
	return a.database.OnEachServer(ctx, func(server *clickhouse.Admin) error {
		lasted := false
		err := server.Query(ctx, clickhouse.Statement{Name: "reprice-check", SQL: sql}, func(row clickhouse.Row) error {
			lasted = row.Int(0) > 0
			return nil
		})
		if err == nil && !lasted {
			return fmt.Errorf("%w: it has restarted, and lost the new prices", clickhouse.ErrUnavailable)
		}
		return err
	})
}

// tidy ends what an interrupted step left behind that the runner does not know of. A mutation may still be reading
// the new prices once it is killed, but another that follows it ends after it.
func (a *attempt) tidy(ctx context.Context, within span) error {
	s := clickhouse.Statement{Name: "reprice-kill"}
	s.SQL = fmt.Sprintf("KILL MUTATION WHERE database = currentDatabase() AND table = '%s' AND NOT is_done AND position(command, '%s') > 0",
		schema.Calls.Name, schema.NewPrices.Name)
	if err := a.database.Exec(ctx, s); err != nil && !errors.Is(err, clickhouse.ErrDenied) { // not every server shows its mutations
		return err
	}
	if err := a.mutate(ctx, within); err != nil {
		return err
	}
	return a.emptyNewPrices(ctx)
}

// emptyNewPrices never drops the table: a mutation that has lost it would fail for ever, and hold up all that follow.
func (a *attempt) emptyNewPrices(ctx context.Context) error {
	return a.database.Exec(ctx, clickhouse.Statement{Name: "reprice-empty", SQL: "TRUNCATE TABLE " + schema.NewPrices.Name})
}

// mutate gives the calls in schema.NewPrices their costs. It rewrites only the parts that hold one, each with its projections.
func (a *attempt) mutate(ctx context.Context, within span) error {
	var table string // a mutation runs outside any database
	err := a.database.OnEachServer(ctx, func(server *clickhouse.Admin) error {
		return server.Query(ctx, clickhouse.Statement{Name: "reprice-database", SQL: "SELECT currentDatabase()"}, func(row clickhouse.Row) error {
			table = string(row.Text(0)) + "." + schema.NewPrices.Name
			return nil
		})
	})
	if err != nil {
		return err
	}
	s := clickhouse.Statement{Name: "calls"}
	cost := fmt.Sprintf("joinGetOrNull(%s, 'cost_usd', batch, position)", s.Parameters.Text(table))
	s.SQL = fmt.Sprintf("ALTER TABLE %[1]s UPDATE cost_usd = greatest(assumeNotNull(%[2]s), 0), pricing = if(assumeNotNull(%[2]s) < 0, '%[3]s', '%[4]s') WHERE %[5]s AND %[2]s IS NOT NULL",
		schema.Calls.Name, cost, schema.Unpriced, schema.Priced, rowsSQL(&s.Parameters, a.job.Project, within))
	return a.run.Mutate(ctx, "", s)
}
