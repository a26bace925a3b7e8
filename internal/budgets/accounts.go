package budgets

import (
	"context"
	"errors"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// A lease is all that a power cut can charge for nothing: a hundredth of what is left, and at most so many calls.
	leasedPart, leasedCalls = 100, 100
	// An account that no call has used for so long gives its lease back and leaves memory.
	idleLease = time.Minute
	// Past the first number idle accounts leave at once. The second is reached only if they cannot be saved. Each takes about 300 bytes.
	roomyAccounts, maxAccounts = 10_000, 100_000
	// Calls wait for commits, so few idle accounts join each.
	maxRetiredAtOnce = 256
	// Sums stop at the highest limit, just short of what Money holds.
	ceiling = 9e6 * event.Dollar
)

var errTooManyAccounts = errors.New("too many accounts are in use")

// account is one in memory. Its Lease is unused: covered says what the row store has.
type account struct {
	control.Account
	grant
	budget *budget

	// Of the calls under way: the most that they can cost, and what a crash would charge for them.
	reserved, atStake event.Money
	// covered is Spent plus Lease as the row store has them, whether or not a commit under way succeeds.
	covered event.Money
	// spare is the room that the next lease leaves for further calls.
	spare event.Money
	// overrun is how far recent calls have passed their worst case, through the provider's tools or what it had stored.
	overrun event.Money

	claims   int // that point to it, and so keep it in memory
	lastUsed time.Time
	written  bool // since it was loaded
	retired  bool // it leaves memory once it is saved
	wanted   bool // a call waits for room in it, so later ones wait too
}

func add(a, b event.Money) event.Money { return min(a.Plus(b), ceiling) }

func (a *account) used() event.Money { return max(a.Spent.Plus(a.elsewhere.Spent).Plus(a.Earlier), 0) }

func (a *account) left() event.Money { return max(a.budget.Limit-a.used(), 0) }

// owed is what Spent would be after a crash.
func (a *account) owed() event.Money { return add(a.Spent, a.atStake) }

// pin finds the accounts of shares, and keeps them in memory until unpinLocked. On an error it has pinned none.
func (b *Budgets) pin(ctx context.Context, shares []share) error {
	for i := range shares {
		if b.pinLoaded(&shares[i]) {
			continue
		}
		if err := b.load(ctx, &shares[i]); err != nil {
			b.mu.Lock()
			defer b.mu.Unlock()
			unpinLocked(shares[:i])
			return err
		}
	}
	return nil
}

func (b *Budgets) pinLoaded(s *share) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.account = b.accounts[s.id]; s.account != nil {
		s.account.claims++
		s.account.retired = false
	}
	return s.account != nil
}

func (b *Budgets) load(ctx context.Context, s *share) error {
	b.loading.Lock()
	defer b.loading.Unlock()
	if b.pinLoaded(s) {
		return nil
	}
	stored, rest, err := b.read(context.WithoutCancel(ctx), s.id)
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.accounts) >= roomyAccounts {
		b.sweepLocked(0, 2) // more than arrive
		signal(b.commitWanted)
	}
	if len(b.accounts) >= maxAccounts {
		return errTooManyAccounts
	}
	stored.Slot = b.balances.take()
	s.account = &account{Account: stored, budget: s.budget, covered: stored.Spent, claims: 1}
	s.account.grant = grant{elsewhere: rest, granted: stored.Spent}
	b.accounts[s.id] = s.account
	return nil
}

func (b *Budgets) read(ctx context.Context, id control.AccountID) (control.Account, control.Elsewhere, error) {
	if b.isShared() {
		return b.store.NodeAccount(ctx, id, b.viewpoint())
	}
	stored, err := b.store.Account(ctx, id)
	return stored, control.Elsewhere{}, err
}

func unpinLocked(shares []share) {
	now := time.Now()
	for _, s := range shares {
		s.account.claims--
		s.account.lastUsed, s.account.unreported = now, true
	}
}

// changedLocked notes an account's balance, and asks for a new lease when half of the last is used.
// It reports whether the balance is durable already.
func (b *Budgets) changedLocked(a *account) (covered bool) {
	b.balances.write(a.Slot, balance{a.owed(), a.Dearest})
	// A call that went alone leaves its node holding all that is left.
	if a.owed() > a.covered-a.spare/2 || b.isShared() && a.unused() > a.left()/2 {
		b.unsaved[a] = struct{}{}
		signal(b.commitWanted)
	}
	return a.owed() <= a.covered
}

func (b *Budgets) sweep() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sweepLocked(idleLease, maxRetiredAtOnce)
}

func (b *Budgets) sweepLocked(idle time.Duration, most int) {
	since := time.Now().Add(-idle)
	for _, a := range b.accounts {
		if a.claims > 0 || a.retired || a.lastUsed.After(since) {
			continue
		}
		b.retireLocked(a)
		if most--; most == 0 {
			return
		}
	}
}

func (b *Budgets) retireLocked(a *account) {
	a.retired, a.spare, a.headroom = true, 0, 0
	b.unsaved[a] = struct{}{}
}

// commit is one write of the accounts that have changed, which all the calls that wait for it share.
type commit struct {
	done chan struct{}
	err  error
}

func newCommit() *commit { return &commit{done: make(chan struct{})} }

// commit saves the accounts that have changed. Only one runs at a time.
func (b *Budgets) commit(ctx context.Context) error {
	this, ids, rows := b.beginCommit()
	defer close(this.done)
	if b.isShared() {
		rows, this.err = b.saveShared(ctx, ids)
	} else {
		this.err = b.store.SaveAccounts(ctx, rows)
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	if this.err != nil {
		for _, id := range ids {
			b.unsaved[b.accounts[id]] = struct{}{}
		}
		rows = nil
	}
	for _, row := range rows {
		a := b.accounts[row.AccountID]
		a.covered, a.granted = row.Spent+row.Lease, row.Spent+row.Held
		if a.retired && a.claims == 0 && row.Lease == 0 && row.Held == 0 && row.WantedAt == 0 && row.Spent == a.Spent {
			b.forgetLocked(a)
		}
	}
	if b.isShared() && len(ids) > 0 {
		b.resumeLocked(this.err)
	}
	return this.err
}

// beginCommit leaves the rows of shared accounts to the transaction.
func (b *Budgets) beginCommit() (this *commit, ids []control.AccountID, rows []control.Account) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for a := range b.unsaved {
		if a.retired && a.claims == 0 && !a.written && a.Spent == a.covered { // a customer who was only refused takes no room
			b.forgetLocked(a)
			continue
		}
		if ids, a.written = append(ids, a.AccountID), true; !b.isShared() {
			row := a.leased()
			rows, a.covered = append(rows, row), min(a.covered, row.Spent+row.Lease)
		}
	}
	clear(b.unsaved)
	this, b.nextCommit = b.nextCommit, newCommit()
	return this, ids, rows
}

// leased returns the account with the lease that it needs.
func (a *account) leased() control.Account {
	row := a.Account
	row.Lease = add(a.owed(), a.spare) - a.Spent
	return row
}

func (b *Budgets) forgetLocked(a *account) {
	delete(b.accounts, a.AccountID)
	delete(b.unsaved, a)
	b.balances.free(a.Slot)
}
