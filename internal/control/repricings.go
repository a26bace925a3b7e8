package control

import (
	"context"
	"encoding/json"
	"math/big"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// They run one at a time, so a long queue would keep other projects waiting.
	maxUnfinishedRepricings = 10
	listedRepricings        = 50
)

// Repricing is an order to apply the prices in force to past calls.
type Repricing struct {
	ID       int64 // set by the store
	Project  event.ProjectID
	From, To int64  // nanoseconds; To is exclusive
	Model    string // empty for all
	Author   string

	Created, Finished time.Time
	RepricingProgress
}

// RepricingProgress is how far a Repricing has come.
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

// CreateRepricing queues r.
func (s *Store) CreateRepricing(ctx context.Context, r Repricing) (Repricing, error) {
	r.Created = now()
	return writeValue(ctx, s, func(q *rows.Queries) (Repricing, error) {
		unfinished, err := q.CountUnfinishedRepricings(ctx, int64(r.Project))
		if err != nil {
			return r, err
		}
		if unfinished >= maxUnfinishedRepricings {
			return r, invalid("%d repricings of this project have yet to finish; wait for one of them", unfinished)
		}
		if r.ID, err = nextID(ctx, q, "repricings"); err != nil {
			return r, err
		}
		return r, q.CreateRepricing(ctx, rows.CreateRepricingParams{
			ID: r.ID, ProjectID: int64(r.Project), FromNanos: r.From, ToNanos: r.To, Model: r.Model, Author: r.Author, CreatedAt: r.Created.Unix(),
		})
	})
}

// Repricings returns a project's latest, newest first.
func (s *Store) Repricings(ctx context.Context, project event.ProjectID) ([]Repricing, error) {
	stored, err := s.read.Repricings(ctx, rows.RepricingsParams{ProjectID: int64(project), Limit: listedRepricings})
	if err != nil {
		return nil, err
	}
	return convertAll(stored, repricingFromRow)
}

// NextRepricing returns the oldest that is unfinished, or ErrNotFound.
func (s *Store) NextRepricing(ctx context.Context) (Repricing, error) {
	row, err := found(s.read.NextRepricing(ctx))
	if err != nil {
		return Repricing{}, err
	}
	return repricingFromRow(row)
}

// AdvanceRepricing saves the progress of r, and when it finished, together with the Earlier of the accounts that it has corrected.
func (s *Store) AdvanceRepricing(ctx context.Context, r *Repricing, corrected []Account) error {
	progress, err := json.Marshal(r.RepricingProgress)
	if err != nil {
		return err
	}
	return s.write(ctx, func(q *rows.Queries) error {
		for _, account := range corrected {
			if err := saveEarlier(ctx, q, account); err != nil {
				return err
			}
		}
		return q.AdvanceRepricing(ctx, rows.AdvanceRepricingParams{ID: r.ID, Progress: string(progress), FinishedAt: toUnix(r.Finished)})
	})
}

func repricingFromRow(row rows.Repricing) (Repricing, error) {
	r := Repricing{
		ID: row.ID, Project: event.ProjectID(row.ProjectID), From: row.FromNanos, To: row.ToNanos, Model: row.Model, Author: row.Author,
		Created: fromUnix(row.CreatedAt), Finished: fromUnix(row.FinishedAt),
	}
	err := json.Unmarshal([]byte(row.Progress), &r.RepricingProgress)
	return r, err
}
