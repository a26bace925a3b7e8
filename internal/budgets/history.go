package budgets

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Customers are saved so many at a time, which bounds both memory and a transaction.
const countedAtOnce = 1000

// History adds up the cost of the calls that went through the proxy.
type History interface {
	// Await returns once every call that has ended can be read.
	Await(ctx context.Context) error
	// Spent calls visit with the total, or with each customer's.
	Spent(ctx context.Context, of Spending, visit func(customer string, spent event.Money) error) error
}

// Spending picks the calls that began from From on, and ended before Until.
type Spending struct {
	Project     event.ProjectID
	From, Until time.Time // From is zero for all that are kept
	Keys        []int64   // nil for any
	Customer    string    // empty for any
	ByCustomer  bool      // which leaves out the calls that name none
}

// CountEarlier adds to each new budget what was spent in its period before it was made, until ctx ends.
func (b *Budgets) CountEarlier(ctx context.Context, history History) {
	var retry spool.Retry
	for ctx.Err() == nil {
		if err := b.countAll(ctx, history); err != nil && ctx.Err() == nil {
			retry.Wait(ctx, slog.Default(), "could not add up what was spent before an LLM budget was made", err)
			continue
		}
		retry = spool.Retry{}
		select {
		case <-b.countWanted:
		case <-ctx.Done():
		}
	}
}

func (b *Budgets) countAll(ctx context.Context, history History) (failure error) {
	var uncounted []*budget
	b.mu.Lock()
	for _, one := range b.byID {
		if !one.Counted {
			uncounted = append(uncounted, one)
		}
	}
	b.mu.Unlock()
	if len(uncounted) == 0 {
		return nil
	}
	if err := history.Await(ctx); err != nil {
		return err
	}
	for _, one := range uncounted {
		if err := b.count(ctx, history, one); err != nil {
			failure = err
		}
	}
	return failure
}

// count can be repeated.
func (b *Budgets) count(ctx context.Context, history History, one *budget) error {
	if err := b.checkNotRepricing(ctx, one.Project); err != nil {
		return err
	}
	of := Spending{Project: one.Project, Until: one.Since, Customer: one.Customer, ByCustomer: one.isForEach()}
	of.From, _ = one.period(one.Since)
	if one.Scope == ofKey {
		for _, key := range b.store.KeyLine(one.Key) {
			of.Keys = append(of.Keys, int64(key))
		}
	}
	var found []control.Account
	err := history.Spent(ctx, of, func(customer string, spent event.Money) (err error) {
		found = append(found, control.Account{AccountID: one.accountID(one.Since, customer), Earlier: min(spent, ceiling)})
		if len(found) == countedAtOnce {
			found, err = found[:0], b.saveEarlier(ctx, one, found)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := b.saveEarlier(ctx, one, found); err != nil {
		return err
	}
	return b.markCounted(ctx, one)
}

func (b *Budgets) markCounted(ctx context.Context, one *budget) error {
	if b.isShared() { // another node's count may be the one that holds
		return errors.Join(b.store.MarkCounted(ctx, one.Ledger), b.refresh(ctx))
	}
	b.editing.Lock()
	defer b.editing.Unlock()
	if err := b.store.MarkCounted(ctx, one.Ledger); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	one.markCountedLocked()
	return nil
}

func (b *Budgets) saveEarlier(ctx context.Context, one *budget, found []control.Account) error {
	if err := b.store.SaveEarlier(ctx, found); err != nil {
		return err
	}
	b.setEarlier(one.Project, found)
	return nil
}

// setEarlier gives the accounts in memory what has been saved.
func (b *Budgets) setEarlier(project event.ProjectID, saved []control.Account) {
	b.loading.Lock()
	defer b.loading.Unlock()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, stored := range saved {
		if a := b.accounts[stored.AccountID]; a != nil {
			a.Earlier = stored.Earlier
		}
	}
	b.advanceLocked(project)
}
