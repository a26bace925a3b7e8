package budgets

import (
	"context"
	"errors"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// A budget is counted wholly before a step of a repricing, and then corrected, or wholly after it.
var (
	errCounting  = control.InvalidError("a new budget has yet to count its earlier calls")
	errRepricing = errors.New("the project's calls are being repriced")
)

// Correct moves a project's spend by changes in the cost of its calls, before those are made in the History.
// save writes the accounts' Earlier, in the transaction that marks the changes as begun.
func (b *Budgets) Correct(ctx context.Context, project event.ProjectID, changes control.CostChanges, save func(*control.Corrections) error) (err error) {
	if err := b.refresh(ctx); err != nil {
		return err
	}
	b.editing.RLock()
	defer b.editing.RUnlock()
	revision := b.revision.Load()
	if !b.isShared() { // where memory is never behind
		if revision, err = b.store.BudgetsRevision(ctx); err != nil {
			return err
		}
	}
	moves, err := b.movesOf(project, changes)
	if err != nil {
		return err
	}
	accounts := make([]control.Account, 0, len(moves))
	for id, move := range moves {
		stored, err := b.store.Account(ctx, id)
		if err != nil {
			return err
		}
		stored.Earlier = stored.Earlier.Plus(move)
		accounts = append(accounts, stored)
	}
	if err := save(&control.Corrections{Accounts: accounts, Revision: revision}); err != nil {
		return err
	}
	b.setEarlier(project, accounts)
	return nil
}

// movesOf adds changes up by account. Those of periods that have ended no longer matter.
func (b *Budgets) movesOf(project event.ProjectID, changes control.CostChanges) (map[control.AccountID]event.Money, error) {
	b.mu.Lock()
	all := b.ofProjectLocked(project)
	b.mu.Unlock()
	for _, one := range all {
		if !one.Counted && len(changes) > 0 {
			return nil, errCounting
		}
	}
	moves, now := map[control.AccountID]event.Money{}, time.Now().Unix()
	for who, change := range changes {
		b.mu.Lock() // calls get their turn in between
		shares := b.coveringLocked(project, &event.Call{Time: who.Day, Key: who.Key, Tags: event.Tags{Customer: who.Customer}})
		b.mu.Unlock()
		for _, s := range shares {
			if s.id.Ends == 0 || now < s.id.Ends {
				moves[s.id] = moves[s.id].Plus(change)
			}
		}
	}
	return moves, nil
}

// checkNotRepricing fails while the History of a project is part of the way through a step.
func (b *Budgets) checkNotRepricing(ctx context.Context, project event.ProjectID) error {
	within, err := b.store.IsWithinRepricingStep(ctx, project)
	if err == nil && within {
		return errRepricing
	}
	return err
}
