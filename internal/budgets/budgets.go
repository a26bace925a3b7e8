// Package budgets limits what calls through the LLM proxy may cost. docs/llm.md gives the rules.
//
// Spend is kept in accounts, one for each budget and period, or for each customer too. Those in use are in memory.
// A call is sent only once the row store has a lease that covers it, so no crash forgets it, and ClickHouse is needed
// only to learn what was spent before a budget was made. Nodes that share the row store each have a part of an account.
package budgets

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/pricing"
)

// The scopes and periods of a budget.
const (
	ofProject, ofKey, ofCustomer = "project", "key", "customer"
	daily, monthly               = "day", "month"
)

// Prices says what calls cost, without waiting.
type Prices interface {
	Price(project event.ProjectID, call *event.Call) pricing.Quote
	// Most returns the dearest that a call with so many tokens can be. A maxOutput of 0 is unstated.
	Most(project event.ProjectID, call *event.Call, input, maxOutput int64) (most event.Money, priced bool)
}

// Budgets is safe for concurrent use.
type Budgets struct {
	store    *control.Store
	nodes    *nodes.Nodes
	prices   Prices
	patience time.Duration // how long a call waits for its turn

	// editing is held from a new budget's Since until it is in force, so that no call settles unseen in between.
	editing  sync.RWMutex
	revision atomic.Int64 // of a shared row store's budgets when they were read; it changes under editing
	// loading is held from reading an account until it is in memory, so that what was read cannot go stale.
	loading sync.Mutex

	mu         sync.Mutex // taken last
	byID       map[int64]*budget
	byTarget   map[control.BudgetTarget][]*budget
	edits      int64
	accounts   map[control.AccountID]*account
	unsaved    map[*account]struct{}
	nextCommit *commit
	balances   *balances
	queues     map[event.ProjectID][]*claim
	awaited    *simplelru.LRU[responseID, []share]
	ended      []ended
	endedBytes int

	commitWanted, countWanted chan struct{}
}

// budget is replaced when it comes to cover other calls. Limit and Counted change under both editing and mu.
type budget struct {
	control.Budget
	removed bool
	counted chan struct{} // closed when Counted is set
}

// Open reads the budgets, and settles the accounts that a crash left open. path is the file of balances.
func Open(ctx context.Context, store *control.Store, n *nodes.Nodes, prices Prices, path string) (*Budgets, error) {
	b := &Budgets{
		store: store, nodes: n, prices: prices, patience: longestWait,
		byID: map[int64]*budget{}, byTarget: map[control.BudgetTarget][]*budget{},
		accounts: map[control.AccountID]*account{}, unsaved: map[*account]struct{}{}, nextCommit: newCommit(),
		queues:       map[event.ProjectID][]*claim{},
		commitWanted: make(chan struct{}, 1), countWanted: make(chan struct{}, 1),
	}
	store.Follow(control.AboutBudgets, b.refresh)
	if err := b.start(ctx, path); err != nil {
		return nil, fmt.Errorf("open the LLM budgets: %w", err)
	}
	return b, nil
}

func (b *Budgets) start(ctx context.Context, path string) error {
	stored, err := b.store.Budgets(ctx)
	if err != nil {
		return err
	}
	for _, one := range stored {
		b.addLocked(one)
	}
	if b.awaited, err = simplelru.NewLRU[responseID, []share](maxAwaited, nil); err != nil {
		return err
	}
	if err := b.closeLeases(ctx, path); err != nil {
		return err
	}
	b.balances, err = createBalances(path)
	return err
}

// Run saves accounts until ctx ends. Calls under a budget wait for it.
func (b *Budgets) Run(ctx context.Context) {
	if b.isShared() {
		var following sync.WaitGroup
		defer following.Wait()
		following.Go(func() { b.follow(ctx) })
	}
	sweeps, prunings := time.Tick(time.Second), time.Tick(time.Hour)
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-b.commitWanted:
		case <-sweeps:
			b.sweep()
		case now := <-prunings:
			// A day later, no call of that period is still under way.
			if err := b.store.PruneAccounts(ctx, now.Add(-24*time.Hour)); err != nil && ctx.Err() == nil {
				slog.Error("could not delete the spend of past periods", "cause", err)
			}
		}
		err := b.commit(context.WithoutCancel(ctx))
		if err != nil && !failing {
			slog.Error("could not save what was spent under LLM budgets", "cause", err)
		}
		failing = err != nil
	}
}

// Close gives the leases back. Call it once Run has returned.
func (b *Budgets) Close() error {
	b.mu.Lock()
	for _, a := range b.accounts {
		b.retireLocked(a)
	}
	b.mu.Unlock()
	err := b.commit(context.Background())
	b.mu.Lock()
	defer b.mu.Unlock()
	return errors.Join(err, b.balances.close())
}

func signal(wanted chan struct{}) {
	select {
	case wanted <- struct{}{}:
	default:
	}
}

// coveringLocked returns the budgets of a call. One for each customer does not cover a call that names none.
func (b *Budgets) coveringLocked(project event.ProjectID, call *event.Call) (shares []share) {
	if len(b.byID) == 0 {
		return nil
	}
	targets := []control.BudgetTarget{
		{Project: project, Scope: ofProject},
		{Project: project, Scope: ofKey, Key: b.store.FirstKey(control.KeyID(call.Key))},
		{Project: project, Scope: ofCustomer, Customer: call.Customer},
		{Project: project, Scope: ofCustomer},
	}
	if call.Customer == "" {
		targets = targets[:2]
	}
	for _, target := range targets {
		for _, one := range b.byTarget[target] {
			// A customer's own budget replaces the common one, which is still charged in case that ends.
			replaced := one.isForEach() && b.findLocked(targets[2], one.Period) != nil
			shares = append(shares, share{budget: one, id: one.accountID(time.Unix(0, call.Time), call.Customer), binds: !replaced})
		}
	}
	return shares
}

func (b *Budgets) findLocked(target control.BudgetTarget, period string) *budget {
	for _, one := range b.byTarget[target] {
		if one.Period == period {
			return one
		}
	}
	return nil
}

func (one *budget) markCountedLocked() {
	if !one.Counted {
		one.Counted = true
		close(one.counted)
	}
}

func (one *budget) isForEach() bool { return one.Scope == ofCustomer && one.Customer == "" }

// period returns the bounds of the period that holds a time. Both are zero for a total.
func (one *budget) period(at time.Time) (start, end time.Time) {
	year, month, day := at.UTC().Date()
	switch one.Period {
	case daily:
		start = time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
		return start, start.AddDate(0, 0, 1)
	case monthly:
		start = time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
		return start, start.AddDate(0, 1, 0)
	}
	return start, end
}

func (one *budget) accountID(at time.Time, customer string) control.AccountID {
	id := control.AccountID{Ledger: one.Ledger}
	if _, end := one.period(at); !end.IsZero() {
		id.Ends = end.Unix()
	}
	if one.isForEach() { // a name is the caller's text, of any length and not redacted
		hash := sha256.Sum256([]byte(customer))
		id.Customer = hex.EncodeToString(hash[:16])
	}
	return id
}
