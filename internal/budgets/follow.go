package budgets

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"
	"unsafe"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// How often a node looks for calls that wait on other nodes.
	followInterval = 200 * time.Millisecond
	// A budget's Since may be this long before another node can read it, by that node's clock.
	savingTime = 30 * time.Second
	// Reached only at thousands of calls a second, or while the row store is away. The oldest go first.
	maxEndedBytes = 16 << 20
)

// ended is a call that another node may have made a budget for, too recently for this one to know.
type ended struct {
	project        event.ProjectID
	began, at, key int64
	customer       string
	cost           event.Money
}

func (e ended) bytes() int { return int(unsafe.Sizeof(e)) + len(e.customer) }

func (b *Budgets) rememberLocked(e ended) {
	b.ended, b.endedBytes = append(b.ended, e), b.endedBytes+e.bytes()
	b.forgetEndedLocked(0)
}

func (b *Budgets) forgetEndedLocked(before int64) {
	for len(b.ended) > 0 && (b.ended[0].at < before || b.endedBytes > maxEndedBytes) {
		b.endedBytes -= b.ended[0].bytes()
		b.ended[0], b.ended = ended{}, b.ended[1:]
	}
}

func (b *Budgets) hasOldEnded() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.ended) > 0 && time.Since(time.Unix(0, b.ended[0].at)) > 2*savingTime
}

// follow keeps up with the other nodes until ctx ends.
func (b *Budgets) follow(ctx context.Context) {
	for tick, failing := time.Tick(followInterval), false; ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
		err := b.giveWay(ctx)
		if b.hasOldEnded() {
			err = errors.Join(err, b.refresh(ctx))
		}
		if err != nil && !failing && ctx.Err() == nil && !errors.Is(err, control.ErrAway) {
			slog.Error("could not read the LLM budgets of other nodes", "cause", err)
		}
		failing = err != nil
	}
}

// refresh puts in force what other nodes have done to budgets. The calls that ended long before can then be forgotten.
func (b *Budgets) refresh(ctx context.Context) error {
	if !b.isShared() {
		return nil
	}
	asked := time.Now()
	revision, err := b.store.BudgetsRevision(ctx)
	if err == nil && revision != b.revision.Load() {
		err = b.reload(ctx)
	}
	if err == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.forgetEndedLocked(asked.Add(-savingTime).UnixNano())
	}
	return err
}

func (b *Budgets) reload(ctx context.Context) error {
	b.editing.Lock()
	defer b.editing.Unlock()
	revision, err := b.store.BudgetsRevision(ctx)
	if err != nil {
		return err
	}
	stored, err := b.store.Budgets(ctx)
	if err != nil {
		return err
	}
	for one, missed := range b.replaceAll(stored) {
		for id, cost := range missed {
			b.adjust(one.Project, []share{{budget: one, id: id}}, func(*share) event.Money { return cost })
		}
	}
	b.revision.Store(revision)
	return nil
}

// replaceAll returns, for each budget that is new here, the cost of the calls that have ended since it was made.
func (b *Budgets) replaceAll(stored []control.Budget) (missed map[*budget]map[control.AccountID]event.Money) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ledgers := make(map[int64]bool, len(stored))
	for _, s := range stored {
		ledgers[s.Ledger] = true
	}
	for _, one := range b.byID {
		if !ledgers[one.Ledger] {
			b.removeLocked(one)
		}
	}
	missed, revised := map[*budget]map[control.AccountID]event.Money{}, map[*budget]bool{}
	for _, s := range stored {
		if one := b.byID[s.ID]; one == nil {
			missed[b.addLocked(s)] = map[control.AccountID]event.Money{}
		} else if one.Revision != s.Revision {
			if one.Limit, one.Revision, revised[one] = s.Limit, s.Revision, true; s.Counted {
				one.markCountedLocked()
			}
		}
	}
	for _, a := range b.accounts {
		a.stale = a.stale || revised[a.budget]
	}
	b.resumeLocked(nil)
	if slices.ContainsFunc(stored, func(s control.Budget) bool { return !s.Counted }) { // its own node may not live to count it
		signal(b.countWanted)
	}
	for i := 0; i < len(b.ended) && len(missed) > 0; i++ {
		e := b.ended[i]
		for _, s := range b.coveringLocked(e.project, &event.Call{Time: e.began, Key: e.key, Tags: event.Tags{Customer: e.customer}}) {
			if costs := missed[s.budget]; costs != nil && e.at >= s.budget.Since.UnixNano() {
				costs[s.id] = add(costs[s.id], e.cost)
			}
		}
	}
	return missed
}
