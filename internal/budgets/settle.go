package budgets

import (
	"context"
	"log/slog"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// Background responses whose cost is not known yet. One that is pushed out stays charged at its worst.
	maxAwaited = 10_000
	// An account's Dearest and overrun lose this part of themselves with each cheaper call, so that one odd call is forgotten.
	decay = 16
)

type responseID struct {
	project event.ProjectID
	id      string
}

func (b *Budgets) settle(c *claim, call *event.Call) {
	late := b.madeMeanwhile(c, call)
	if len(c.shares) == 0 && len(late) == 0 {
		return
	}
	quote := b.prices.Price(c.project, call)
	known := call.Basis != event.NoUsage && quote.Priced
	if known {
		b.adjust(c.project, late, func(*share) event.Money { return quote.Cost })
	}
	b.release(c, func(s *share) event.Money {
		switch {
		case known:
			s.account.learn(c, quote.Cost)
			return quote.Cost
		case call.Basis == event.NoUsage && call.Status.IsFailure():
			return 0
		case isAwaited(call):
			return s.reserved
		case call.Basis == event.NoUsage && call.Status == event.CallInterrupted:
			return min(c.least, s.reserved)
		}
		return s.atStake
	})
	if isAwaited(call) {
		b.await(responseID{c.project, call.ResponseID}, slices.Concat(c.shares, late))
	}
}

func (a *account) learn(c *claim, cost event.Money) {
	a.overrun = max(cost-c.worst, a.overrun-(a.overrun+decay-1)/decay)
	if c.openEnded {
		a.Dearest = max(cost, a.Dearest-a.Dearest/decay)
	}
}

// isAwaited reports whether a call goes on in the background.
func isAwaited(call *event.Call) bool {
	return call.Operation == "responses" && call.Status == event.CallOK && call.Basis == event.NoUsage
}

// madeMeanwhile returns the budgets that were made while a call was under way. Their count of earlier calls leaves it out.
func (b *Budgets) madeMeanwhile(c *claim, call *event.Call) []share {
	var cost event.Money
	if b.isShared() && call.Basis != event.NoUsage {
		cost = b.prices.Price(c.project, call).Cost
	}
	b.editing.RLock()
	defer b.editing.RUnlock()
	b.mu.Lock()
	defer b.mu.Unlock()
	if cost > 0 {
		b.rememberLocked(ended{c.project, call.Time, call.Time + call.Duration, call.Key, call.Customer, cost})
	}
	if b.edits == c.edits {
		return nil
	}
	return slices.DeleteFunc(b.coveringLocked(c.project, call), func(s share) bool {
		return call.Time+call.Duration < s.budget.Since.UnixNano() ||
			slices.ContainsFunc(c.shares, func(own share) bool { return own.budget == s.budget })
	})
}

func (b *Budgets) await(id responseID, charged []share) {
	for i := range charged {
		charged[i].account = nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.awaited.Add(id, charged)
}

// Collected brings the charge for a background response from its worst case to its cost. call is the fetch that gave its usage.
func (b *Budgets) Collected(project event.ProjectID, call *event.Call) {
	quote := b.prices.Price(project, call)
	if call.Basis == event.NoUsage || !quote.Priced {
		return
	}
	id := responseID{project, call.ResponseID}
	b.mu.Lock()
	charged, _ := b.awaited.Peek(id)
	b.awaited.Remove(id)
	b.mu.Unlock()
	changes := map[*budget]event.Money{}
	for i, s := range charged {
		changes[s.budget], charged[i] = quote.Cost-s.reserved, share{budget: s.budget, id: s.id}
	}
	b.adjust(project, charged, func(s *share) event.Money { return changes[s.budget] })
}

// adjust charges accounts in which nothing is reserved.
func (b *Budgets) adjust(project event.ProjectID, shares []share, charge func(*share) event.Money) {
	if len(shares) == 0 {
		return
	}
	if err := b.pin(context.Background(), shares); err != nil {
		slog.Error("could not charge a call to its LLM budgets", "project", project, "cause", err)
		return
	}
	b.release(&claim{project: project, shares: shares}, charge)
}
