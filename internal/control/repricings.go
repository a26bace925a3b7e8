package control

import (
	"context"
	"encoding/json"
	"math/big"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Repricing is the kind of job that applies the prices in force to past calls. It saves a RepricingProgress.
const Repricing = "repricing"

// RepricingProgress is how far a repricing has come.
type RepricingProgress struct {
	// The calls before the time Applied have their new prices, and those before Counted are in the tally.
	Applied, Counted int64
	// Checked is how many of the range's Total calls are before Applied, whatever their model.
	Checked, Total int64

	Calls, Changed int64
	Difference     *big.Int // in the unit of event.Money, or nil for none
}

// IsWithinStep reports whether some calls are in the tally that may not have their new prices yet.
func (p RepricingProgress) IsWithinStep() bool { return p.Counted > p.Applied }

// Spender is all that budgets tell calls apart by.
type Spender struct {
	Day      int64 // its start in UTC, in nanoseconds
	Key      int64
	Customer string
}

// SpenderOf returns that of a proxied call.
func SpenderOf(call *event.Call) Spender {
	return Spender{call.Time - call.Time%int64(24*time.Hour), call.Key, call.Customer}
}

// CostChanges is by how much the cost of each one's calls rises.
type CostChanges map[Spender]event.Money

// Corrections is the Earlier of the accounts that a step of a repricing moves.
type Corrections struct {
	Accounts []Account
	// Revision is the BudgetsRevision from which they were worked out.
	Revision int64
}

var errBudgetsChanged = InvalidError("a budget was changed meanwhile")

// AdvanceRepricing saves a job together with its corrections, if any.
func (s *Store) AdvanceRepricing(ctx context.Context, job Job, corrected *Corrections) error {
	return s.write(ctx, func(q *rows.Queries) error {
		if corrected != nil {
			if err := saveCorrections(ctx, q, corrected); err != nil {
				return err
			}
		}
		return saveJob(ctx, q, job)
	})
}

func saveCorrections(ctx context.Context, q *rows.Queries, corrected *Corrections) error {
	revision, err := q.Counter(ctx, budgetsCounter)
	if err == nil && revision != corrected.Revision {
		return errBudgetsChanged
	}
	revised := map[int64]bool{}
	for i := 0; err == nil && i < len(corrected.Accounts); i++ {
		account := corrected.Accounts[i]
		if err = saveEarlier(ctx, q, account); err == nil && !revised[account.Ledger] {
			revised[account.Ledger], err = true, reviseBudget(ctx, q, account.Ledger)
		}
	}
	return err
}

// IsWithinRepricingStep reports whether some of a project's calls are in budgets at prices that they may not have yet.
func (s *Store) IsWithinRepricingStep(ctx context.Context, project event.ProjectID) (bool, error) {
	running, err := s.Jobs(ctx, JobFilter{Project: project, Kind: Repricing, State: JobRunning}, maxUnfinishedJobs)
	for _, job := range running {
		var progress RepricingProgress
		if err := json.Unmarshal(job.Saved, &progress); err != nil || progress.IsWithinStep() {
			return true, err
		}
	}
	return false, err
}
