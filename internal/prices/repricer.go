package prices

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/big"
	"sync/atomic"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Each mutation rebuilds the hourly sums of the parts that it changes, so steps are as large as a small server can hold.
const callsPerStep = 1_000_000

// Database is the part of clickhouse.Admin that repricing uses.
type Database interface {
	Exec(ctx context.Context, statement clickhouse.Statement) error
	Query(ctx context.Context, statement clickhouse.Statement, visit func(clickhouse.Row) error) error
	Insert(ctx context.Context, block *clickhouse.Block) error
}

// Spool is the part of spool.Spool that repricing uses.
type Spool interface {
	AwaitLoaded(ctx context.Context, signal event.Signal) error
}

// Budgets is the part of budgets.Budgets that repricing uses.
type Budgets interface {
	Correct(ctx context.Context, project event.ProjectID, changes control.CostChanges, save func([]control.Account) error) error
}

// Repricer carries out the repricings of all projects, one at a time.
type Repricer struct {
	prices    *Prices
	database  Database
	spool     Spool
	budgets   Budgets
	stepCalls int64
	ordered   chan struct{}
	trouble   atomic.Pointer[string] // why the latest attempt failed
}

// NewRepricer starts nothing.
func NewRepricer(prices *Prices, database Database, spool Spool, budgets Budgets) *Repricer {
	return &Repricer{prices: prices, database: database, spool: spool, budgets: budgets, stepCalls: callsPerStep, ordered: make(chan struct{}, 1)}
}

// order queues a repricing durably.
func (r *Repricer) order(ctx context.Context, job control.Repricing) (control.Repricing, error) {
	job, err := r.prices.store.CreateRepricing(ctx, job)
	select {
	case r.ordered <- struct{}{}:
	default:
	}
	return job, err
}

// Run works until ctx ends. It retries every failure, and goes on where an earlier run stopped.
func (r *Repricer) Run(ctx context.Context) {
	for retry := (spool.Retry{}); ctx.Err() == nil; {
		job, err := r.prices.store.NextRepricing(ctx)
		if err == nil {
			err = r.finish(ctx, &job)
		}
		switch {
		case errors.Is(err, control.ErrNotFound):
			select {
			case <-r.ordered:
			case <-ctx.Done():
			}
		case err != nil && ctx.Err() == nil:
			r.trouble.Store(new(explain(err)))
			retry.Wait(ctx, slog.Default(), "could not reprice calls; trying again", err)
		}
	}
}

// explain leaves out the message of an error, which may quote another project's rows.
func explain(err error) string {
	cause := "it has failed"
	if exception, is := errors.AsType[*clickhouse.Exception](err); is {
		cause = fmt.Sprint("ClickHouse answered with error ", exception.Code)
	} else if errors.Is(err, clickhouse.ErrUnavailable) {
		cause = clickhouse.ErrUnavailable.Error()
	}
	return cause + "; it is being tried again, and the server's log says more"
}

func (r *Repricer) finish(ctx context.Context, job *control.Repricing) error {
	// A batch that was priced before the order may not have been stored yet.
	if err := r.spool.AwaitLoaded(ctx, event.Calls); err != nil {
		return err
	}
	if err := r.database.Exec(ctx, clickhouse.Statement{Name: "reprice-prepare", SQL: schema.CreateNewPricesSQL()}); err != nil {
		return err
	}
	job.Applied = max(job.Applied, job.From)
	steps, err := r.plan(ctx, job)
	if err != nil {
		return err
	}
	job.Total = job.Checked
	for _, s := range steps {
		job.Total += s.calls
	}
	if err := r.save(ctx, job); err != nil {
		return err
	}
	for _, s := range steps {
		if err := r.take(ctx, job, s); err != nil {
			return err
		}
	}
	job.Finished = time.Now()
	if err := r.save(ctx, job); err != nil {
		return err
	}
	r.trouble.Store(nil)
	return nil
}

func (r *Repricer) save(ctx context.Context, job *control.Repricing) error {
	return r.prices.store.AdvanceRepricing(ctx, job, nil)
}

// take saves a step's tally and corrects budgets before it changes any call, since a second look would not find the changes that were made.
func (r *Repricer) take(ctx context.Context, job *control.Repricing, s step) error {
	resumed := job.IsWithinStep()
	if resumed {
		if err := r.tidy(ctx, job.Project, s.span); err != nil {
			return err
		}
	}
	found, err := r.compare(ctx, job, s.span)
	if err != nil {
		return err
	}
	if !resumed {
		if job.Difference == nil {
			job.Difference = new(big.Int)
		}
		job.Counted, job.Calls, job.Changed = s.to, job.Calls+found.calls, job.Changed+int64(found.block.Rows)
		job.Difference.Add(job.Difference, &found.difference)
		save := func(corrected []control.Account) error { return r.prices.store.AdvanceRepricing(ctx, job, corrected) }
		if err := r.budgets.Correct(ctx, job.Project, found.spending, save); err != nil {
			return err
		}
	}
	if err := r.apply(ctx, job.Project, found); err != nil {
		return err
	}
	r.trouble.Store(nil)
	job.Applied, job.Checked = s.to, job.Checked+s.calls
	return r.save(ctx, job)
}
