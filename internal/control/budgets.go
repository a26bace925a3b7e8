package control

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// BudgetTarget is whose calls a budget covers.
type BudgetTarget struct {
	Project  event.ProjectID
	Scope    string // project, key or customer
	Key      KeyID  // the first of its line
	Customer string // empty for each on its own
}

// Budget limits what calls through the LLM proxy may cost.
type Budget struct {
	ID int64
	BudgetTarget
	Period string // day, month or total
	Limit  event.Money

	// Ledger names the budget's accounts, which have been charged for the calls that ended from Since on.
	Ledger int64
	Since  time.Time
	// Counted says that the accounts have the calls before Since too.
	Counted bool
	// Revision changes with the budget, and with the Earlier of its accounts.
	Revision int64
}

// AccountID names what one budget keeps for one period.
type AccountID struct {
	Ledger   int64
	Ends     int64  // in seconds since the Unix epoch, or 0 for never
	Customer string // empty unless each has its own
}

// Account is what has been spent under a budget.
type Account struct {
	AccountID
	// Earlier was spent before the budget's Since, and Spent from then on. Repricings move Earlier for both, so it can be negative.
	Earlier, Spent event.Money
	// Lease is how much more may have been spent since the account was saved. Slot is where to look that up.
	Lease event.Money
	Slot  int64
	// Dearest is of the recent calls that stated no limit of output.
	Dearest event.Money

	// Node is set in the part that one node has of a shared account.
	Node string
	// Held is how much more than Spent the other nodes leave for it. WantedAt is since when, in nanoseconds, it has needed more.
	Held     event.Money
	WantedAt int64
}

// Budgets lists those of every project, oldest first.
func (s *Store) Budgets(ctx context.Context) (all []Budget, err error) {
	stored, err := s.read.Budgets(ctx)
	for _, row := range stored {
		target := BudgetTarget{event.ProjectID(row.ProjectID), row.Scope, KeyID(row.KeyID), row.Customer}
		all = append(all, Budget{row.ID, target, row.Period, event.Money(row.Amount), row.Ledger, time.Unix(0, row.SinceNs), row.Counted, row.Revision})
	}
	return all, err
}

// SaveBudget adds or replaces a budget, and gives it an ID and a Ledger if it has none.
func (s *Store) SaveBudget(ctx context.Context, b Budget) (Budget, error) {
	return writeValueAbout(ctx, s, AboutBudgets, func(q *rows.Queries) (_ Budget, err error) {
		if b.Ledger == 0 {
			if b.Ledger, err = nextID(ctx, q, "llm_budgets"); err != nil {
				return b, err
			}
		}
		if b.ID == 0 {
			b.ID = b.Ledger
		}
		err = q.SaveBudget(ctx, rows.SaveBudgetParams{
			ID: b.ID, ProjectID: int64(b.Project), Scope: b.Scope, KeyID: int64(b.Key), Customer: b.Customer, Period: b.Period,
			Amount: int64(b.Limit), Ledger: b.Ledger, SinceNs: b.Since.UnixNano(), Counted: b.Counted,
		})
		return b, errors.Join(err, reviseBudget(ctx, q, b.Ledger))
	})
}

// MarkCounted sets Counted in the budget that has a ledger.
func (s *Store) MarkCounted(ctx context.Context, ledger int64) error {
	return s.writeAbout(ctx, AboutBudgets, func(q *rows.Queries) error {
		return errors.Join(q.MarkLedgerCounted(ctx, ledger), reviseBudget(ctx, q, ledger))
	})
}

// DeleteBudget leaves the budget's accounts to PruneAccounts.
func (s *Store) DeleteBudget(ctx context.Context, id int64) error {
	return s.writeAbout(ctx, AboutBudgets, func(q *rows.Queries) error { return errors.Join(q.DeleteBudget(ctx, id), reviseBudget(ctx, q, 0)) })
}

// Account returns an account, which is empty if it was never saved.
func (s *Store) Account(ctx context.Context, id AccountID) (Account, error) {
	return readAccount(ctx, s.read, id)
}

func readAccount(ctx context.Context, q *rows.Queries, id AccountID) (Account, error) {
	row, err := q.Account(ctx, rows.AccountParams{Ledger: id.Ledger, EndsAt: id.Ends, Customer: id.Customer})
	if errors.Is(err, sql.ErrNoRows) {
		return Account{AccountID: id}, nil
	}
	return accountFromRow(row), err
}

// LeasedAccounts lists those that have a Lease, and the parts in which a node holds or wants anything.
func (s *Store) LeasedAccounts(ctx context.Context, node string) (all []Account, err error) {
	stored, err := s.read.LeasedAccounts(ctx)
	for _, row := range stored {
		all = append(all, accountFromRow(row))
	}
	parts, failure := s.read.OpenNodeAccounts(ctx, node)
	for _, row := range parts {
		all = append(all, nodeAccountFromRow(row))
	}
	return all, errors.Join(err, failure)
}

// MostSpent returns the most that any account of a ledger has spent in a period.
func (s *Store) MostSpent(ctx context.Context, ledger, ends int64) (event.Money, error) {
	most, err := s.read.MostSpent(ctx, rows.MostSpentParams{Ledger: ledger, EndsAt: ends})
	return event.Money(most), err
}

// SaveAccounts writes all but their Earlier, in one transaction.
func (s *Store) SaveAccounts(ctx context.Context, accounts []Account) error {
	return s.writeAccounts(ctx, accounts, func(q *rows.Queries, a Account) error {
		if a.Node != "" {
			return saveNodeAccount(ctx, q, a)
		}
		return q.SaveAccount(ctx, rows.SaveAccountParams{
			Ledger: a.Ledger, EndsAt: a.Ends, Customer: a.Customer, Spent: int64(a.Spent), Lease: int64(a.Lease), Slot: a.Slot, Dearest: int64(a.Dearest),
		})
	})
}

// SaveEarlier writes only their Earlier, in one transaction. It passes over those of a budget that another node has counted.
func (s *Store) SaveEarlier(ctx context.Context, accounts []Account) error {
	return s.writeAccounts(ctx, accounts, func(q *rows.Queries, a Account) error {
		if counted, err := q.IsLedgerCounted(ctx, a.Ledger); err != nil || counted {
			return err
		}
		return saveEarlier(ctx, q, a)
	})
}

func saveEarlier(ctx context.Context, q *rows.Queries, a Account) error {
	return q.SaveEarlierSpend(ctx, rows.SaveEarlierSpendParams{Ledger: a.Ledger, EndsAt: a.Ends, Customer: a.Customer, Earlier: int64(a.Earlier)})
}

func (s *Store) writeAccounts(ctx context.Context, accounts []Account, save func(*rows.Queries, Account) error) error {
	if len(accounts) == 0 {
		return nil
	}
	return s.write(ctx, func(q *rows.Queries) error {
		for _, account := range accounts {
			if err := save(q, account); err != nil {
				return err
			}
		}
		return nil
	})
}

func accountFromRow(row rows.LlmAccount) Account {
	return Account{
		AccountID: AccountID{row.Ledger, row.EndsAt, row.Customer},
		Earlier:   event.Money(row.Earlier), Spent: event.Money(row.Spent), Lease: event.Money(row.Lease), Slot: row.Slot, Dearest: event.Money(row.Dearest),
	}
}
