package budgets

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// earlier is a History in which acme has spent so much.
type earlier event.Money

func (earlier) Await(context.Context) error { return nil }

func (e earlier) Spent(_ context.Context, _ Spending, visit func(string, event.Money) error) error {
	return visit("acme", event.Money(e))
}

func (f *fixture) orderRepricing() control.Job {
	job := must(f.store.CreateJob(f.t.Context(), control.Job{Kind: control.Repricing, Project: 1}))
	job.State = control.JobRunning
	return job
}

// beginStep corrects the budgets as a repricing does, and leaves its step unapplied.
func (f *fixture) beginStep(job *control.Job, changes control.CostChanges) error {
	return f.Correct(f.t.Context(), 1, changes, func(accounts *control.Corrections) error {
		job.Saved = []byte(`{"Counted":1}`)
		return f.store.AdvanceRepricing(f.t.Context(), *job, accounts)
	})
}

func TestSpendFollowsARepricing(t *testing.T) {
	t.Parallel()
	f := start(t)
	total := f.limitProject(1000)
	monthOfEach := f.limit(control.BudgetTarget{Scope: ofCustomer}, monthly, 1000)
	otherKey := f.limit(control.BudgetTarget{Scope: ofKey, Key: 2}, "total", 1000)
	equal(t, "counting", f.countAll(t.Context(), earlier(50*mill)), nil)
	equal(t, "a call", f.spend(forCustomer("acme")), "")

	job := f.orderRepricing()
	today := control.SpenderOf(&event.Call{Time: time.Now().UnixNano(), Key: 1, Tags: event.Tags{Customer: "acme"}})
	longAgo := control.Spender{Key: 1, Customer: "acme"}
	equal(t, "a rise", f.beginStep(&job, control.CostChanges{today: 500 * mill, longAgo: 350 * mill}), nil)
	f.wantSpent(total, 1000)
	f.wantSpent(monthOfEach, 650)
	f.wantSpent(otherKey, 50)
	equal(t, "a call after the rise", f.spend(forCustomer("acme")), exceeded)

	equal(t, "a fall", f.beginStep(&job, control.CostChanges{today: -620 * mill, longAgo: -350 * mill}), nil)
	equal(t, "a call after the fall", f.spend(forCustomer("acme")), "")
	f.crash()
	f.wantSpent(total, 130)
	f.wantSpent(monthOfEach, 130)

	failure := errors.New("the disk is full")
	equal(t, "a step that is not saved", f.Correct(t.Context(), 1, control.CostChanges{today: mill}, func(*control.Corrections) error { return failure }), failure)
	f.wantSpent(total, 130)
}

func TestABudgetIsNotCountedWithinAStepOfARepricing(t *testing.T) {
	t.Parallel()
	f := start(t)
	job, changes := f.orderRepricing(), control.CostChanges{{Key: 1}: 10 * mill}
	before := f.limitProject(1000)
	equal(t, "a step before the count", f.beginStep(&job, changes), error(errCounting))
	equal(t, "the count", f.countAll(t.Context(), earlier(50*mill)), nil)
	equal(t, "a step after it", f.beginStep(&job, changes), nil)

	within := f.limit(control.BudgetTarget{Scope: ofKey, Key: 1}, "total", 1000)
	equal(t, "a count within the step", f.countAll(t.Context(), earlier(55*mill)), errRepricing)
	job.Saved = []byte(`{"Applied":1,"Counted":1}`)
	equal(t, "a count after it", errors.Join(f.store.AdvanceRepricing(t.Context(), job, nil), f.countAll(t.Context(), earlier(60*mill))), nil)
	f.wantSpent(before, 60)
	f.wantSpent(within, 60)
}
