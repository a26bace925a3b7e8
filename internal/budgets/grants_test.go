package budgets

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/event"
)

// The nodes here hear of no change but through refresh, so that each subtest decides what they know.
func TestNodesShareABudget(t *testing.T) {
	t.Parallel()
	location := storetest.NewSchema(t, storetest.StartPostgres(t).DSN())
	a, b := startAt(t, location, "a"), startAt(t, location, "b")
	limit := func(customer string, tokens event.Money) int64 {
		return a.limit(control.BudgetTarget{Scope: ofCustomer, Customer: customer}, "total", tokens)
	}
	wantSpent := func(id int64, tokens event.Money) {
		t.Helper()
		must(0, b.refresh(t.Context()))
		b.report(t.Context())
		a.wantSpent(id, tokens)
	}

	t.Run("short calls use all of it and no more", func(t *testing.T) {
		id := limit("short", 30_050)
		must(0, b.refresh(t.Context()))
		var (
			callers sync.WaitGroup
			sent    atomic.Int64
		)
		for _, f := range []*fixture{a, a, a, b, b, b} {
			callers.Go(func() {
				code := f.spend(forCustomer("short"))
				for ; code == ""; code = f.spend(forCustomer("short")) {
					sent.Add(1)
				}
				equal(t, "the refusal", code, exceeded)
			})
		}
		callers.Wait()
		equal(t, "calls", sent.Load(), 300)
		wantSpent(id, 30_000)
	})

	t.Run("a call that may cost all that is left goes alone", func(t *testing.T) {
		id := limit("long", 10_000)
		must(0, b.refresh(t.Context()))
		long := request{Call: forCustomer("long")}
		first := must(a.send(long))
		brief, cancel := context.WithTimeout(t.Context(), 3*followInterval)
		defer cancel()
		_, err := b.sendUntil(brief, long)
		equal(t, "one on the other node meanwhile", err, context.DeadlineExceeded)
		first.end(500)
		must(b.send(long)).end(300)
		wantSpent(id, 800)
	})

	t.Run("a call is charged though its node knew of no budget", func(*testing.T) {
		b.spend(forCustomer("new")) // left to the count of earlier calls
		id := limit("new", 1000)
		b.spend(forCustomer("new"))
		wantSpent(id, 100)
	})

	t.Run("earlier spend and corrections count once", func(t *testing.T) {
		id := limit("acme", 1000)
		must(0, b.refresh(t.Context()))
		slow := b.find(1, id)
		must(0, a.countAll(t.Context(), earlier(500*mill)))
		job, today := a.orderRepricing(), control.Spender{Day: time.Now().UnixNano(), Key: 1, Customer: "acme"}
		equal(t, "a call", b.spend(forCustomer("acme")), "")
		must(0, a.beginStep(&job, control.CostChanges{today: 350 * mill}))
		must(0, b.saveEarlier(t.Context(), slow, []control.Account{{AccountID: slow.accountID(time.Now(), ""), Earlier: 500 * mill}}))
		wantSpent(id, 950)
		equal(t, "a call on the other node", b.spend(forCustomer("acme")), exceeded)
		err := a.Correct(t.Context(), 1, nil, func(corrected *control.Corrections) error {
			b.limit(control.BudgetTarget{Scope: ofCustomer, Customer: "meanwhile"}, "total", 1)
			return a.store.AdvanceRepricing(t.Context(), job, corrected)
		})
		equal(t, "a step that missed a new budget is refused", err != nil, true)
	})

	t.Run("a dead node is charged its lease until it returns", func(t *testing.T) {
		id := limit("crash", 1_000_000)
		must(0, b.refresh(t.Context()))
		b.spend(forCustomer("crash"))
		must(b.send(request{forCustomer("crash"), 40}))
		b.stop()
		must(0, b.node.Leave(false))
		if spent := a.spentOf(id) / mill; spent <= 150 || spent > 150+1_000_000/leasedPart {
			t.Errorf("%d tokens are charged for 150", int64(spent))
		}
		must(a.send(request{Call: forCustomer("crash"), maxOutput: 2_000_000})).end(100) // which needs all that is left
		if b.crash(); len(bootID()) > 0 {
			wantSpent(id, 250)
		}
	})

	t.Run("a copy for one server has the spend of all", func(t *testing.T) {
		id := limit("copied", 1000)
		must(0, b.refresh(t.Context()))
		a.spend(forCustomer("copied"))
		b.spend(forCustomer("copied"))
		cut, path := must(a.store.Cut(t.Context())), filepath.Join(t.TempDir(), "control.db")
		must(0, errors.Join(cut.CopyTo(t.Context(), path), cut.Close()))
		if spent := startAt(t, path, "").spentOf(id) / mill; spent < 200 || spent > 200+2*1000/leasedPart {
			t.Errorf("%d tokens are charged for 200", int64(spent))
		}
	})
}
