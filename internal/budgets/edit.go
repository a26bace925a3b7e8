package budgets

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// They are all in memory, and listed whole. One budget can cover each of any number of customers.
const maxBudgets = 5000

// save adds a budget, or replaces the one with its ID. It keeps what was spent if it covers the same calls.
func (b *Budgets) save(ctx context.Context, draft control.Budget) (*budget, error) {
	if err := b.refresh(ctx); err != nil {
		return nil, err
	}
	b.editing.Lock()
	defer b.editing.Unlock()
	old, err := b.check(draft)
	if err != nil {
		return nil, err
	}
	same := old != nil && old.BudgetTarget == draft.BudgetTarget && old.Period == draft.Period
	if draft.Since = time.Now(); same {
		draft.Ledger, draft.Since, draft.Counted = old.Ledger, old.Since, old.Counted
	}
	saved, err := b.store.SaveBudget(ctx, draft)
	if err != nil {
		return nil, err
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.advanceLocked(draft.Project)
	if same {
		old.Limit = saved.Limit
		for _, a := range b.accounts {
			a.stale = a.stale || b.isShared() && a.budget == old
		}
		return old, nil
	}
	if old != nil {
		b.removeLocked(old)
	}
	signal(b.countWanted)
	return b.addLocked(saved), nil
}

// check returns the budget that draft replaces, if any.
func (b *Budgets) check(draft control.Budget) (old *budget, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if old = b.byID[draft.ID]; draft.ID != 0 && (old == nil || old.Project != draft.Project) {
		return nil, control.ErrNotFound
	}
	if twin := b.findLocked(draft.BudgetTarget, draft.Period); twin != nil && twin != old {
		return nil, control.InvalidError(fmt.Sprintf("budget %d is already %s; change its limit instead", twin.ID, b.describeLocked(twin, "")))
	}
	if old == nil && len(b.ofProjectLocked(draft.Project)) >= maxBudgets {
		return nil, control.InvalidError(fmt.Sprintf("a project may have %d budgets; delete one, or use one for each customer", maxBudgets))
	}
	return old, nil
}

func (b *Budgets) remove(ctx context.Context, project event.ProjectID, id int64) (*budget, error) {
	if err := b.refresh(ctx); err != nil {
		return nil, err
	}
	b.editing.Lock()
	defer b.editing.Unlock()
	one := b.find(project, id)
	if one == nil {
		return nil, control.ErrNotFound
	}
	if err := b.store.DeleteBudget(ctx, id); err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.removeLocked(one)
	b.advanceLocked(project)
	return one, nil
}

func (b *Budgets) find(project event.ProjectID, id int64) *budget {
	b.mu.Lock()
	defer b.mu.Unlock()
	if one := b.byID[id]; one != nil && one.Project == project {
		return one
	}
	return nil
}

func (b *Budgets) addLocked(stored control.Budget) *budget {
	one := &budget{Budget: stored, counted: make(chan struct{})}
	if one.Counted {
		close(one.counted)
	}
	b.byID[one.ID], b.byTarget[one.BudgetTarget] = one, append(b.byTarget[one.BudgetTarget], one)
	b.edits++
	return one
}

func (b *Budgets) removeLocked(one *budget) {
	one.removed = true
	delete(b.byID, one.ID)
	b.byTarget[one.BudgetTarget] = slices.DeleteFunc(b.byTarget[one.BudgetTarget], func(other *budget) bool { return other == one })
	if len(b.byTarget[one.BudgetTarget]) == 0 {
		delete(b.byTarget, one.BudgetTarget)
	}
}

func (b *Budgets) ofProjectLocked(project event.ProjectID) (all []*budget) {
	for _, one := range b.byID {
		if one.Project == project {
			all = append(all, one)
		}
	}
	slices.SortFunc(all, func(x, y *budget) int { return cmp.Compare(x.ID, y.ID) })
	return all
}

// spent returns what each budget has spent in its present period: for each customer, the most that one has.
func (b *Budgets) spent(ctx context.Context, all []*budget, now time.Time) (map[*budget]event.Money, error) {
	spent := make(map[*budget]event.Money, len(all))
	mostSpent := b.store.MostSpent
	if b.isShared() {
		mostSpent = func(ctx context.Context, ledger, ends int64) (event.Money, error) {
			return b.store.MostSpentOnAllNodes(ctx, b.viewpoint(), ledger, ends)
		}
		b.report(ctx)
	} else {
		b.mu.Lock()
		for _, a := range b.accounts {
			if a.Ends == 0 || now.Unix() < a.Ends {
				spent[a.budget] = max(spent[a.budget], a.used())
			}
		}
		b.mu.Unlock()
	}
	for _, one := range all {
		if _, inMemory := spent[one]; inMemory && !one.isForEach() {
			continue
		}
		stored, err := mostSpent(ctx, one.Ledger, one.accountID(now, "").Ends)
		if err != nil {
			return nil, err
		}
		spent[one] = max(spent[one], stored)
	}
	return spent, nil
}
