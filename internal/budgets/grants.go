package budgets

import (
	"context"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// What was spent is saved this often, for the other nodes to show and to refuse by. Their limits do not depend on it.
	reportInterval = time.Second
	// A node holds on to the worst cases of so many open-ended calls, within this part of what is left, so that the next need no commit.
	heldCalls, heldPart = 4, 10
)

// grant is what a node that shares the row store knows of an account. Its Spent is then only this node's.
//
// A call is admitted only within what the node holds. That is decided in a transaction, from what is left beside the
// holdings of the others, so together they never hold more than there is.
type grant struct {
	elsewhere control.Elsewhere
	// granted is how high Spent and reserved may come together.
	granted  event.Money
	headroom event.Money
	// demand is what the waiting calls would reserve, and wantedAt when the first of them came.
	demand   event.Money
	wantedAt int64

	stale      bool // its limit or its Earlier has changed since it was granted
	unreported bool // it was used since it was last saved
	reported   time.Time
}

func (b *Budgets) isShared() bool { return b.nodes.Shared() }

func (b *Budgets) viewpoint() control.Viewpoint {
	from := control.Viewpoint{Node: b.nodes.ID()}
	for _, peer := range b.nodes.Listed() {
		if !peer.Live {
			from.Down = append(from.Down, peer.Run)
		}
	}
	return from
}

// unused is what the node holds beyond its calls under way.
func (a *account) unused() event.Money { return a.granted.Plus(-a.Spent).Plus(-a.reserved) }

// yields reports whether another node has a call that has waited since before a time.
func (a *account) yields(since int64) bool {
	return a.elsewhere.WantedAt != 0 && (since == 0 || a.elsewhere.WantedAt < since)
}

// lacks reports whether a call must wait for the node to be granted more.
func (a *account) lacks(c *claim) bool {
	return a.stale || a.yields(c.came) || c.takes(a) > a.unused()
}

// askLocked has the next commit ask for all that a waiting call needs.
func (b *Budgets) askLocked(c *claim) {
	for _, s := range c.shares {
		if a := s.account; s.binds {
			a.demand = add(a.demand, c.takes(a))
			if a.wantedAt == 0 {
				a.wantedAt = c.came
			}
			b.unsaved[a] = struct{}{}
		}
	}
}

// saveShared commits accounts, and renews their grants.
func (b *Budgets) saveShared(ctx context.Context, ids []control.AccountID) (rows []control.Account, err error) {
	err = b.store.ChangeNodeAccounts(ctx, b.viewpoint(), ids, func(stored control.Account, rest control.Elsewhere) control.Account {
		b.mu.Lock()
		defer b.mu.Unlock()
		a := b.accounts[stored.AccountID]
		a.Earlier, a.elsewhere, a.stale, a.unreported, a.reported = stored.Earlier, rest, false, false, time.Now()
		b.balances.write(a.Slot, balance{a.owed(), a.Dearest})
		rows = append(rows, a.renew())
		return rows[len(rows)-1]
	})
	return rows, err
}

// renew returns the row to be saved. What the node gives up in it, it has given up at once.
func (a *account) renew() control.Account {
	room := a.left() - min(a.elsewhere.Held, a.left())
	if a.yields(a.wantedAt) {
		room = 0
	}
	needed := add(a.reserved, a.demand)
	held := max(a.reserved, min(room, add(add(needed, a.spare), a.headroom)))
	row := a.leased()
	row.Held, row.Lease, row.WantedAt = held, min(row.Lease, held), 0
	if held < needed {
		row.WantedAt = a.wantedAt
	}
	a.granted, a.covered = min(a.granted, row.Spent+row.Held), min(a.covered, row.Spent+row.Lease)
	return row
}

// resumeLocked looks at the waiting calls again after a commit. If that failed, those that needed it are refused.
func (b *Budgets) resumeLocked(failure error) {
	for project, queue := range b.queues {
		for _, c := range queue {
			if failure != nil && c.waitsFor.account.lacks(c) {
				c.refusal = unavailable()
			}
		}
		b.advanceLocked(project)
	}
}

// reportLocked has the next commit save some of the accounts that are in use.
func (b *Budgets) reportLocked(interval time.Duration) {
	most, since := maxRetiredAtOnce, time.Now().Add(-interval)
	for _, a := range b.accounts {
		if (a.unreported || a.stale) && !a.reported.After(since) {
			b.unsaved[a] = struct{}{}
			if most--; most == 0 {
				return
			}
		}
	}
}

// report returns once this node's recent spend is saved, or that has failed.
func (b *Budgets) report(ctx context.Context) {
	b.mu.Lock()
	b.reportLocked(0)
	next := b.nextCommit
	b.mu.Unlock()
	signal(b.commitWanted)
	select {
	case <-next.done:
	case <-ctx.Done():
	}
}

// giveWay has the next commit give up what other nodes wait for, and ask again for what this one does.
func (b *Budgets) giveWay(ctx context.Context) error {
	b.mu.Lock()
	idle := len(b.accounts) == 0
	b.mu.Unlock()
	if idle {
		return nil
	}
	wanted, err := b.store.WantedAccounts(ctx, b.viewpoint())
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range wanted {
		if a := b.accounts[id]; a != nil && a.unused() > 0 {
			b.unsaved[a] = struct{}{}
		}
	}
	if b.reportLocked(reportInterval); len(b.unsaved) > 0 {
		signal(b.commitWanted)
	}
	return err
}
