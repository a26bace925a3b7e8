package budgets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

func TestACrashChargesOnlyWhatWasSent(t *testing.T) {
	t.Parallel()
	if len(bootID()) == 0 {
		t.Skip("this system has no id for a boot")
	}
	f := start(t)
	id := f.limitProject(100_000_000)
	for range 7 {
		f.spend(event.Call{})
	}
	must(f.send(request{maxOutput: 40}))
	must(f.send(request{maxOutput: 64_000}))
	for range 2 {
		f.crash()
		f.wantSpent(id, 700+50+10+presumedOutput)
	}
}

func TestAPowerCutChargesTheLease(t *testing.T) {
	t.Parallel()
	const limit = 100_000
	f := start(t)
	id := f.limitProject(limit)
	for range 33 {
		f.spend(event.Call{})
	}
	must(f.send(request{maxOutput: 90}))
	f.stop()
	must(0, os.WriteFile(f.path, append([]byte("an earlier boot"), make([]byte, 100)...), 0o600))
	f.crash()
	if spent := f.spentOf(id) / mill; spent < 3400 || spent > 3400+limit/leasedPart {
		t.Errorf("%d tokens are charged for 3,400", int64(spent))
	}
}

func TestCallsUnderALeaseNeedNoCommit(t *testing.T) {
	t.Parallel()
	f := start(t)
	id := f.limitProject(100_000_000)
	f.spend(event.Call{})
	f.stop()
	for range leasedCalls {
		equal(t, "a call while nothing is saved", f.spend(event.Call{}), "")
	}
	must(0, errors.Join(f.Close(), os.Remove(f.path)))
	f.open(f.store)
	f.wantSpent(id, 100*(leasedCalls+1))
}

func TestACallThatCannotBeSavedIsNotSent(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.limitProject(1000)
	f.spend(event.Call{})
	must(0, f.store.Close())
	equal(t, "the refusal", f.spend(event.Call{}), "budget_unavailable")
	equal(t, "what is spent", f.Settled()[0].Spent, 100*mill)
}

func TestMemoryIsBoundedHoweverManyCustomers(t *testing.T) {
	t.Parallel()
	const callers, customers = 200, roomyAccounts * 13 / 10
	f := start(t)
	f.limit(control.BudgetTarget{Scope: ofCustomer}, "total", 150)
	for _, want := range []string{"", exceeded} {
		var calls sync.WaitGroup
		for first := range callers {
			calls.Go(func() {
				for i := first; i < customers; i += callers {
					equal(t, "a customer's call", f.spend(forCustomer(fmt.Sprint(i))), want)
				}
			})
		}
		calls.Wait()
	}
	f.stop()
	must(0, f.commit(t.Context()))
	if len(f.accounts) > roomyAccounts {
		t.Errorf("%d accounts are in memory", len(f.accounts))
	}
}

// fixedHistory fails once, after it has told everything.
type fixedHistory struct {
	spent  map[string]event.Money
	failed bool
}

func (*fixedHistory) Await(context.Context) error { return nil }

func (h *fixedHistory) Spent(_ context.Context, _ Spending, visit func(string, event.Money) error) (err error) {
	for customer, spent := range h.spent {
		err = errors.Join(err, visit(customer, spent))
	}
	if !h.failed {
		h.failed, err = true, errors.New("hung up")
	}
	return err
}

func TestANewBudgetStartsFromWhatWasSpent(t *testing.T) {
	t.Parallel()
	f := start(t)
	underWay := must(f.send(request{Call: forCustomer("a")}))
	id := f.limit(control.BudgetTarget{Scope: ofCustomer}, "total", 1000)
	underWay.end(150)
	equal(t, "a call before the count", f.spend(forCustomer("a")), "")
	f.crash()
	f.spend(forCustomer("a"))

	history := &fixedHistory{spent: map[string]event.Money{"a": 600 * mill}}
	for i := range countedAtOnce {
		history.spent[fmt.Sprint(i)] = 901 * mill
	}
	equal(t, "the first attempt failed", f.countAll(t.Context(), history) != nil, true)
	must(0, f.countAll(t.Context(), history))
	f.wantSpent(id, 950)
	for range 2 {
		equal(t, "a customer in memory", f.spend(forCustomer("a")), exceeded)
		equal(t, "one that is not", f.spend(forCustomer("7")), exceeded)
		equal(t, "counted", f.find(1, id).Counted, true)
		f.crash()
	}
}
