package budgets

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// Several ordinary calls end in this time, and the SDKs wait for ten minutes.
	longestWait = time.Minute
	// Each waiting call holds its request, and is looked at whenever one of its project ends.
	maxWaiting = 2000
	// The output that a call is taken to have had if its end is unknown. Few replies are longer.
	presumedOutput = 4096
	// Up to this input and presumedOutput, a worst case is some cents. Past them it can be dollars, and far from the cost.
	shortInput = 50_000
	// The most that a text can be is about this many times its tokens.
	inputMargin = 4
)

// share is a call's part in one account.
type share struct {
	budget  *budget
	id      control.AccountID
	account *account
	binds   bool // the budget's limit applies
	// What the call adds to the account's reserved and atStake.
	reserved, atStake event.Money
}

// claim is a call, from when it asks for room until it is settled.
type claim struct {
	project  event.ProjectID
	customer string
	shares   []share
	came     int64 // when it asked for room, in nanoseconds
	edits    int64 // of budgets, when its shares were found

	least           event.Money // the likely cost of its input alone
	presumed, worst event.Money // the most that it can cost with presumedOutput, and at all
	openEnded       bool        // its worst case says little of its cost, and is no reason to refuse it

	// A claim is admitted or refused before decided is closed.
	decided  chan struct{}
	refusal  error
	admitted bool
	commit   *commit // that makes it durable, unless a lease covers it
	waitsFor *share
}

// Reserve returns once a call may be sent, which may take as long as a minute. size is asked only under a budget.
// An error is ctx's, or has a method Refusal. Otherwise settle must be called once, with the finished call.
func (b *Budgets) Reserve(ctx context.Context, project event.ProjectID, call *event.Call, size func() (input, maxOutput int64)) (settle func(*event.Call), err error) {
	b.mu.Lock()
	shares, edits := b.coveringLocked(project, call), b.edits
	b.mu.Unlock()
	c := &claim{project: project, customer: call.Customer, shares: shares, edits: edits}
	if len(shares) > 0 {
		if err := b.appraise(c, call, size); err != nil {
			return nil, err
		}
		if err := b.admit(ctx, c); err != nil {
			return nil, err
		}
	}
	return func(finished *event.Call) { b.settle(c, finished) }, nil
}

func (b *Budgets) appraise(c *claim, call *event.Call, size func() (input, maxOutput int64)) error {
	if call.Operation == "other" {
		return b.unpriceable(c)
	}
	input, maxOutput := size()
	worst, priced := b.prices.Most(c.project, call, input, maxOutput)
	if !priced {
		return b.unpriced(c, call)
	}
	mayRunOn := call.Operation != "embeddings" && (maxOutput <= 0 || maxOutput > presumedOutput)
	c.worst, c.presumed, c.openEnded = worst, worst, mayRunOn || input > shortInput
	likely := *call
	likely.Basis, likely.Input = event.Estimated, input/inputMargin
	c.least = b.prices.Price(c.project, &likely).Cost
	if mayRunOn {
		c.presumed, _ = b.prices.Most(c.project, call, input, presumedOutput)
	}
	return nil
}

// admit returns once the claim is durably reserved. After an error nothing is left of it.
func (b *Budgets) admit(ctx context.Context, c *claim) error {
	if err := b.pin(ctx, c.shares); err != nil {
		slog.Error("could not read what was spent under an LLM budget", "cause", err)
		return unavailable()
	}
	if b.enqueue(c) {
		timer := time.NewTimer(b.patience)
		defer timer.Stop()
		select {
		case <-c.decided:
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	err := b.dequeue(c)
	if err == nil && c.commit != nil {
		select {
		case <-c.commit.done:
			if c.commit.err != nil {
				err = unavailable()
			}
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	if err != nil {
		b.release(c, func(*share) event.Money { return 0 })
	}
	return err
}

func (b *Budgets) enqueue(c *claim) (waits bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.came = time.Now().UnixNano(); b.decideLocked(c) {
		return false
	}
	if len(b.queues[c.project]) >= maxWaiting {
		c.refusal = b.busyLocked(c)
		return false
	}
	if b.isShared() {
		signal(b.commitWanted)
	}
	c.decided = make(chan struct{})
	b.queues[c.project] = append(b.queues[c.project], c)
	return true
}

// dequeue ends a claim's wait, and returns its refusal unless it was admitted.
func (b *Budgets) dequeue(c *claim) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !c.admitted && c.refusal == nil {
		b.queues[c.project] = slices.DeleteFunc(b.queues[c.project], func(other *claim) bool { return other == c })
		c.refusal = b.busyLocked(c)
	}
	if c.waitsFor != nil { // release finds out who else does
		c.stopWaiting()
	}
	return c.refusal
}

// stopWaiting clears what all the waiting calls have noted in a claim's accounts.
func (c *claim) stopWaiting() {
	c.waitsFor.account.wanted = false
	for _, s := range c.shares {
		s.account.demand, s.account.wantedAt = 0, 0
	}
}

// advanceLocked decides what it can of a project's waiting calls, in the order in which they came.
func (b *Budgets) advanceLocked(project event.ProjectID) {
	queue := b.queues[project]
	for _, c := range queue {
		c.stopWaiting()
	}
	waiting := queue[:0]
	for _, c := range queue {
		if c.refusal != nil || b.decideLocked(c) {
			close(c.decided)
		} else {
			waiting = append(waiting, c)
		}
	}
	if clear(queue[len(waiting):]); len(waiting) == 0 {
		delete(b.queues, project)
	} else {
		b.queues[project] = waiting
	}
}

// decideLocked admits or refuses a claim, unless it has to wait.
func (b *Budgets) decideLocked(c *claim) (decided bool) {
	c.waitsFor = nil
	for i := range c.shares {
		s := &c.shares[i]
		if !s.binds || s.budget.removed || c.worst == 0 {
			continue
		}
		a := s.account
		if c.needs(a) > a.left() && !a.stale {
			c.refusal, c.waitsFor = b.exceededLocked(c, s), nil
			return true
		}
		if c.waitsFor == nil && (a.wanted || c.takes(a) > a.left()-a.reserved || b.isShared() && a.lacks(c)) {
			c.waitsFor = s
		}
	}
	if c.waitsFor != nil {
		if c.waitsFor.account.wanted = true; b.isShared() {
			b.askLocked(c)
		}
		return false
	}
	b.reserveLocked(c)
	return true
}

// takes returns what the call reserves under a limit. One that may cost more than is left takes all of it, and so goes alone.
func (c *claim) takes(a *account) event.Money { return min(c.worst+a.overrun, a.left()) }

// needs returns how much must be left in an account for the call to be sent at all.
func (c *claim) needs(a *account) event.Money {
	if c.openEnded {
		return min(c.worst+a.overrun, max(c.least, a.Dearest, 1))
	}
	return c.worst + a.overrun
}

func (b *Budgets) reserveLocked(c *claim) {
	c.admitted = true
	for i := range c.shares {
		s, a := &c.shares[i], c.shares[i].account
		s.reserved, s.atStake = c.worst+a.overrun, c.presumed+a.overrun
		if c.openEnded && a.Dearest > 0 {
			s.atStake = c.needs(a)
		}
		if s.binds {
			s.reserved = min(s.reserved, a.left())
		}
		s.reserved = min(s.reserved, ceiling-a.reserved)
		s.atStake = min(s.atStake, s.reserved)
		a.reserved, a.atStake = a.reserved+s.reserved, a.atStake+s.atStake
		a.spare = min(a.left()/leasedPart/leasedCalls, s.atStake) * leasedCalls
		a.headroom = min(a.left()/heldPart/heldCalls, s.reserved-s.atStake) * heldCalls
		if !b.changedLocked(a) {
			c.commit = b.nextCommit
		}
	}
}

// release replaces a claim's reservations with charges, and lets the next calls have their turn.
func (b *Budgets) release(c *claim, charge func(*share) event.Money) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := range c.shares {
		s, a := &c.shares[i], c.shares[i].account
		a.reserved, a.atStake = a.reserved-s.reserved, a.atStake-s.atStake
		if amount := charge(s); amount != 0 || c.admitted {
			a.Spent = max(add(a.Spent, amount), -a.elsewhere.Spent)
			b.changedLocked(a)
		}
	}
	unpinLocked(c.shares)
	b.advanceLocked(c.project)
}
