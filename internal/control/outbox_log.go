package control

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

// What a project's log of deliveries keeps.
const (
	deliveryLogAge    = 30 * day
	deliveryLogLength = 10_000
)

// LogDelivery adds a delivery that was made without the outbox, and returns it with its id.
func (s *Store) LogDelivery(ctx context.Context, d Delivery) (Delivery, error) {
	return writeValue(ctx, s, func(q *rows.Queries) (Delivery, error) {
		err := addDelivery(ctx, q, &d)
		return d, err
	})
}

// Deliveries returns up to limit of those that someone sees, newest first. What is 0 in of, or in before, matches all.
// Those about the server's health are not the project's, and are left out.
func (s *Store) Deliveries(ctx context.Context, by Author, of Queue, before int64, limit int) (seen []Delivery, _ error) {
	page := rows.DeliveriesBeforeParams{
		ProjectID: int64(by.Project), AlertID: of.Alert, ChannelID: of.Channel, BeforeID: cmp.Or(before, math.MaxInt64), Most: int32(max(limit, 100)),
	}
	for {
		stored, err := s.read.DeliveriesBefore(ctx, page)
		if err != nil {
			return nil, err
		}
		for _, row := range stored {
			d, err := deliveryFromRow(row)
			if err != nil {
				return nil, err
			}
			if page.BeforeID = d.ID; d.Alert != HealthAlert && by.Sees(d.Services) && len(seen) < limit {
				seen = append(seen, d)
			}
		}
		if len(seen) == limit || len(stored) < int(page.Most) {
			return seen, nil
		}
	}
}

// LastAttempt returns the outcome of a channel's latest, without Due. It is zero if there has been none.
func (s *Store) LastAttempt(ctx context.Context, channel int64) (Attempt, error) {
	row, err := found(s.read.LastAttempt(ctx, channel))
	if errors.Is(err, ErrNotFound) {
		return Attempt{}, nil
	}
	return Attempt{State: DeliveryState(row.State), Problem: row.Problem, Tried: fromUnix(row.TriedAt)}, err
}

// CountWaiting returns how many deliveries wait for each channel of any project. Alerts' own webhooks are under 0.
func (s *Store) CountWaiting(ctx context.Context) (map[int64]int64, error) {
	stored, err := s.read.CountWaiting(ctx)
	counts := map[int64]int64{}
	for _, row := range stored {
		counts[row.ChannelID] = row.Waiting
	}
	return counts, err
}

// PruneDeliveries forgets the finished ones that are past the log's age or length.
func (s *Store) PruneDeliveries(ctx context.Context) error {
	return s.write(ctx, func(q *rows.Queries) error {
		projects, err := readProjects(ctx, q)
		for i := 0; err == nil && i < len(projects); i++ {
			err = q.PruneDeliveries(ctx, rows.PruneDeliveriesParams{
				ProjectID: int64(projects[i].ID), Oldest: time.Now().Add(-deliveryLogAge).Unix(), Kept: deliveryLogLength,
			})
		}
		return err
	})
}
