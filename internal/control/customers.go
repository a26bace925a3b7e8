package control

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Customer is an end user of a project's product, in one environment.
type Customer struct {
	Project           event.ProjectID
	Environment, Name string
}

// Portal is where the serving of customers stands.
type Portal struct {
	// Salt keeps a customer's token from opening another installation that was given the same secret key, and from
	// helping anyone to guess that key.
	Salt string
	// StreamHead is the stream id of the last event that the incidents have counted.
	StreamHead uint64
	// Revision grows with each change to incidents, and DeletedIn is the last that deleted any.
	Revision, DeletedIn int64
}

// OpenPortal reads the Portal, and makes it the first time.
func (s *Store) OpenPortal(ctx context.Context) (Portal, error) {
	if err := s.write(ctx, func(q *rows.Queries) error { return q.AddCustomerPortal(ctx, rand.Text()) }); err != nil {
		return Portal{}, err
	}
	return s.Portal(ctx)
}

// Portal reads it as it is now.
func (s *Store) Portal(ctx context.Context) (Portal, error) {
	row, err := s.read.CustomerPortal(ctx)
	return Portal{row.Salt, uint64(row.StreamHead), row.Revision, row.DeletedIn}, err
}

// DebugEnds returns when each customer's debug mode ends.
func (s *Store) DebugEnds(ctx context.Context) (map[Customer]time.Time, error) {
	modes, err := s.read.DebugModes(ctx)
	ends := make(map[Customer]time.Time, len(modes))
	for _, mode := range modes {
		ends[Customer{event.ProjectID(mode.ProjectID), mode.Environment, mode.Customer}] = fromUnix(mode.EndsAt)
	}
	return ends, err
}

// SetDebugEnd stores when a customer's debug mode ends, to the second.
func (s *Store) SetDebugEnd(ctx context.Context, c Customer, end time.Time) error {
	return s.writeAbout(ctx, AboutDebugModes, func(q *rows.Queries) error {
		return q.SetDebugMode(ctx, rows.SetDebugModeParams{ProjectID: int64(c.Project), Environment: c.Environment, Customer: c.Name, EndsAt: toUnix(end)})
	})
}

// PruneCustomers deletes the debug modes that have ended, old detours, and the notifications that are past their project's retention.
func (s *Store) PruneCustomers(ctx context.Context, now time.Time) error {
	return s.write(ctx, func(q *rows.Queries) error {
		for _, project := range s.current.Load().projects {
			kept := now.Add(-project.Retention.Of(event.Activities)).UnixNano()
			if err := q.PruneNotifications(ctx, rows.PruneNotificationsParams{ProjectID: int64(project.ID), HappenedAt: kept}); err != nil {
				return err
			}
		}
		return errors.Join(q.PruneDebugModes(ctx, now.Unix()), q.PruneDetours(ctx, now.Add(-detourLife).Unix()))
	})
}

// AnyProjectEmbedsIn reports, from memory, whether an origin is on the list of some project.
func (s *Store) AnyProjectEmbedsIn(origin string) bool {
	for _, settings := range s.current.Load().activity.saved {
		if slices.Contains(settings.EmbedOrigins, origin) {
			return true
		}
	}
	return false
}
