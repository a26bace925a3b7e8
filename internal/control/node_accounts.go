package control

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Viewpoint is a node, and the runs of those that it takes to be down. One that it has yet to hear of is live.
type Viewpoint struct {
	Node string
	Down []int64
}

func (v Viewpoint) downAsArray() string {
	return "{" + strings.ReplaceAll(strings.Trim(fmt.Sprint(v.Down), "[]"), " ", ",") + "}"
}

// Elsewhere is what an account has beside one node's part of it.
type Elsewhere struct {
	// Spent has the whole lease of a node that is gone, until that returns and says how much it had used.
	Spent event.Money
	// Held and WantedAt, the earliest, are of the nodes that are live.
	Held     event.Money
	WantedAt int64
}

// NodeAccount returns a node's part of an account, with the account's Earlier, and the rest.
func (s *Store) NodeAccount(ctx context.Context, id AccountID, from Viewpoint) (Account, Elsewhere, error) {
	return readNodeAccount(ctx, s.read, id, from)
}

func readNodeAccount(ctx context.Context, q *rows.Queries, id AccountID, from Viewpoint) (own Account, rest Elsewhere, _ error) {
	common, err := readAccount(ctx, q, id)
	if err != nil {
		return own, rest, err
	}
	parts, err := q.NodeAccounts(ctx, rows.NodeAccountsParams{Ledger: id.Ledger, EndsAt: id.Ends, Customer: id.Customer, Down: from.downAsArray()})
	own, rest.Spent = Account{AccountID: id, Node: from.Node}, common.Spent
	for _, row := range parts {
		part := nodeAccountFromRow(row.LlmNodeAccount)
		switch common.Dearest = max(common.Dearest, part.Dearest); {
		case part.Node == from.Node:
			own = part
		case row.Live:
			rest.Spent, rest.Held = rest.Spent.Plus(part.Spent), rest.Held.Plus(part.Held)
			if part.WantedAt != 0 && (rest.WantedAt == 0 || part.WantedAt < rest.WantedAt) {
				rest.WantedAt = part.WantedAt
			}
		default:
			rest.Spent = rest.Spent.Plus(part.Spent).Plus(part.Lease)
		}
	}
	own.Earlier, own.Dearest = common.Earlier, common.Dearest
	return own, rest, err
}

// ChangeNodeAccounts replaces a node's parts of some accounts with what change makes of them, while no other node changes any.
func (s *Store) ChangeNodeAccounts(ctx context.Context, from Viewpoint, ids []AccountID, change func(stored Account, rest Elsewhere) Account) error {
	if len(ids) == 0 {
		return nil
	}
	return s.write(ctx, func(q *rows.Queries) error {
		for _, id := range ids {
			stored, rest, err := readNodeAccount(ctx, q, id, from)
			if err != nil {
				return err
			}
			changed := change(stored, rest)
			if changed.Spent == stored.Spent && changed.Held == 0 && stored.Held == 0 && changed.WantedAt == stored.WantedAt {
				continue // so a customer who was only refused takes no room
			}
			if err := saveNodeAccount(ctx, q, changed); err != nil {
				return err
			}
		}
		return nil
	})
}

func saveNodeAccount(ctx context.Context, q *rows.Queries, a Account) error {
	return q.SaveNodeAccount(ctx, rows.SaveNodeAccountParams{
		Ledger: a.Ledger, EndsAt: a.Ends, Customer: a.Customer, Node: a.Node,
		Spent: int64(a.Spent), Lease: int64(a.Lease), Slot: a.Slot, Dearest: int64(a.Dearest), Held: int64(a.Held), WantedAt: a.WantedAt,
	})
}

// WantedAccounts lists those in which a call on another node waits for room.
func (s *Store) WantedAccounts(ctx context.Context, from Viewpoint) (ids []AccountID, err error) {
	wanted, err := s.read.WantedAccounts(ctx, rows.WantedAccountsParams{Node: from.Node, Down: from.downAsArray()})
	for _, row := range wanted {
		ids = append(ids, AccountID{row.Ledger, row.EndsAt, row.Customer})
	}
	return ids, err
}

// MostSpentOnAllNodes is MostSpent with the parts of nodes, as they were last saved.
func (s *Store) MostSpentOnAllNodes(ctx context.Context, from Viewpoint, ledger, ends int64) (event.Money, error) {
	most, err := s.read.MostSpentOnAllNodes(ctx, rows.MostSpentOnAllNodesParams{Ledger: ledger, EndsAt: ends, Down: from.downAsArray()})
	return event.Money(most), err
}

// MergeNodeAccounts adds the parts of nodes, with their whole leases, to the accounts: for a copy that one server has to itself.
func (s *Store) MergeNodeAccounts(ctx context.Context) error {
	if parts, err := s.read.AnyNodeAccount(ctx); err != nil || !parts {
		return err
	}
	return s.write(ctx, func(q *rows.Queries) error { return errors.Join(q.MergeNodeAccounts(ctx), q.DeleteNodeAccounts(ctx)) })
}

// budgetsCounter grows with each change to budgets, or to what was spent earlier under them.
const budgetsCounter = sharedPrefix + string(AboutBudgets)

// BudgetsRevision changes whenever a budget is deleted, or its Revision changes.
func (s *Store) BudgetsRevision(ctx context.Context) (int64, error) {
	return s.read.Counter(ctx, budgetsCounter)
}

// reviseBudget takes the ledger 0 for one that was deleted.
func reviseBudget(ctx context.Context, q *rows.Queries, ledger int64) error {
	revision, err := nextID(ctx, q, budgetsCounter)
	if err != nil {
		return err
	}
	return q.ReviseBudget(ctx, rows.ReviseBudgetParams{Ledger: ledger, Revision: revision})
}

// PruneAccounts deletes those of no budget, and those of periods that ended before a time.
func (s *Store) PruneAccounts(ctx context.Context, before time.Time) error {
	return s.write(ctx, func(q *rows.Queries) error { return pruneAccounts(ctx, q, before.Unix()) })
}

func pruneAccounts(ctx context.Context, q *rows.Queries, before int64) error {
	return errors.Join(q.PruneAccounts(ctx, before), q.PruneNodeAccounts(ctx, before))
}

func nodeAccountFromRow(row rows.LlmNodeAccount) Account {
	return Account{
		AccountID: AccountID{row.Ledger, row.EndsAt, row.Customer}, Node: row.Node, Held: event.Money(row.Held), WantedAt: row.WantedAt,
		Spent: event.Money(row.Spent), Lease: event.Money(row.Lease), Slot: row.Slot, Dearest: event.Money(row.Dearest),
	}
}
