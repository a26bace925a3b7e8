package prices

import (
	"context"
	"math/big"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Each mutation rebuilds the hourly sums of the parts that it changes, so steps are as large as a small server can hold.
const callsPerStep = 1_000_000

// Database is the part of jobs.Database that repricing uses. Calls are compared across shards, since a retraction may be
// on another than its call. Every server then gets all the new prices, and changes the calls that it has.
type Database interface {
	Exec(ctx context.Context, statement clickhouse.Statement) error
	Query(ctx context.Context, project event.ProjectID, statement clickhouse.Statement, visit func(clickhouse.Row) error) error
	Insert(ctx context.Context, block *clickhouse.Block) error
	OnEachServer(ctx context.Context, do func(*clickhouse.Admin) error) error
	CatchUp(ctx context.Context, tables ...string) error
}

// Spool is the part of spool.Spool that repricing uses.
type Spool interface {
	AwaitLoaded(ctx context.Context, signal event.Signal) error
}

// Budgets is the part of budgets.Budgets that repricing uses.
type Budgets interface {
	Correct(ctx context.Context, project event.ProjectID, changes control.CostChanges, save func(*control.Corrections) error) error
}

// Repricer carries out the repricings of all projects, one at a time.
type Repricer struct {
	prices    *Prices
	runner    *jobs.Runner
	database  Database
	spool     Spool
	budgets   Budgets
	stepCalls int64
}

// NewRepricer gives runner the kind of job.
func NewRepricer(prices *Prices, runner *jobs.Runner, cluster *clickhouse.Cluster, spool Spool, budgets Budgets) *Repricer {
	r := &Repricer{prices: prices, runner: runner, database: jobs.Whole(cluster), spool: spool, budgets: budgets, stepCalls: callsPerStep}
	runner.Register(jobs.Kind{
		Name: control.Repricing, Title: "Reprice LLM calls", Run: r.run, Audience: jobs.Everyone, Cancel: jobs.WhenChecked, Keep: 400 * 24 * time.Hour,
	})
	return r
}

// orderOf has the model, or nothing for all, as its subject.
func orderOf(project event.ProjectID, from, to time.Time, model string) jobs.Order {
	return jobs.Order{
		Kind: control.Repricing, Project: project, From: from, To: to, Subject: model,
		Locks: []string{jobs.Data(project, "llm"), schema.NewPrices.Name},
	}
}

// attempt is one run of a repricing.
type attempt struct {
	*Repricer
	control.RepricingProgress
	run *jobs.Run
	job jobs.Job
}

func (r *Repricer) run(ctx context.Context, run *jobs.Run) error {
	a := &attempt{Repricer: r, run: run, job: run.Job()}
	if err := run.Load(nil, &a.RepricingProgress); err != nil {
		return err
	}
	err := a.finish(ctx)
	if a.IsWithinStep() { // budgets have the new costs, so the calls must get them too
		return jobs.Again(err)
	}
	return err
}

func (a *attempt) finish(ctx context.Context) error {
	if err := a.stopIfCancelled(); err != nil {
		return err
	}
	// A batch that was priced before the order may not have been stored yet.
	a.run.Progress("Waiting for calls that are still in the spool", a.Checked, a.Total)
	if err := a.spool.AwaitLoaded(ctx, event.Calls); err != nil {
		return err
	}
	if err := a.database.CatchUp(ctx, schema.Calls.Name); err != nil {
		return err
	}
	if err := a.database.Exec(ctx, clickhouse.Statement{Name: "reprice-prepare", SQL: schema.CreateNewPricesSQL()}); err != nil {
		return err
	}
	a.Applied = max(a.Applied, a.job.From)
	steps, err := a.plan(ctx)
	if err != nil {
		return err
	}
	a.Total = a.Checked
	for _, s := range steps {
		a.Total += s.calls
	}
	for _, s := range steps {
		if err := a.take(ctx, s); err != nil {
			return err
		}
	}
	return a.run.SetResult(tallyOf(a.RepricingProgress))
}

func (a *attempt) stopIfCancelled() error {
	if a.IsWithinStep() {
		return nil
	}
	return a.run.Cancelled()
}

// take saves a step's tally and corrects budgets before it changes any call, since a second look would not find the changes that were made.
func (a *attempt) take(ctx context.Context, s step) error {
	if err := a.stopIfCancelled(); err != nil {
		return err
	}
	a.run.Progress("Pricing calls", a.Checked, a.Total)
	resumed := a.IsWithinStep()
	if resumed {
		if err := a.tidy(ctx, s.span); err != nil {
			return err
		}
	}
	found, err := a.compare(ctx, s.span)
	if err != nil {
		return err
	}
	if !resumed {
		if a.Difference == nil {
			a.Difference = new(big.Int)
		}
		a.Counted, a.Calls, a.Changed = s.to, a.Calls+found.calls, a.Changed+int64(found.block.Rows)
		a.Difference.Add(a.Difference, &found.difference)
		if err := a.budgets.Correct(ctx, a.job.Project, found.spending, func(corrected *control.Corrections) error { return a.save(ctx, corrected) }); err != nil {
			return err
		}
	}
	if err := a.apply(ctx, found); err != nil {
		return err
	}
	a.Applied, a.Checked = s.to, a.Checked+s.calls
	a.run.Progress("Pricing calls", a.Checked, a.Total)
	if err := a.run.SetResult(tallyOf(a.RepricingProgress)); err != nil {
		return err
	}
	return a.save(ctx, nil)
}

func (a *attempt) save(ctx context.Context, corrected *control.Corrections) error {
	return a.run.SaveWith(a.RepricingProgress, func(job jobs.Job) error { return a.prices.store.AdvanceRepricing(ctx, job, corrected) })
}
