package control

import (
	"context"
	"crypto/rand"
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

// Portal is what is kept in memory, while the server runs, to serve customers.
type Portal struct {
	// Salt keeps a customer's token from opening another installation that was given the same secret key, and from
	// helping anyone to guess that key.
	Salt string
	// StreamHead is the stream id of the last event that Incidents have counted.
	StreamHead uint64
	DebugEnds  map[Customer]time.Time
	Incidents  []Incident
}

// OpenPortal reads the Portal, and makes it the first time.
func (s *Store) OpenPortal(ctx context.Context) (Portal, error) {
	return writeValue(ctx, s, func(q *rows.Queries) (Portal, error) {
		if err := q.AddCustomerPortal(ctx, rand.Text()); err != nil {
			return Portal{}, err
		}
		row, err := q.CustomerPortal(ctx)
		if err != nil {
			return Portal{}, err
		}
		portal := Portal{Salt: row.Salt, StreamHead: uint64(row.StreamHead), DebugEnds: map[Customer]time.Time{}}
		modes, err := q.DebugModes(ctx)
		if err != nil {
			return Portal{}, err
		}
		for _, mode := range modes {
			portal.DebugEnds[Customer{event.ProjectID(mode.ProjectID), mode.Environment, mode.Customer}] = fromUnix(mode.EndsAt)
		}
		portal.Incidents, err = readIncidents(ctx, q)
		return portal, err
	})
}

// SetDebugEnd stores when a customer's debug mode ends, to the second.
func (s *Store) SetDebugEnd(ctx context.Context, c Customer, end time.Time) error {
	return s.write(ctx, func(q *rows.Queries) error {
		return q.SetDebugMode(ctx, rows.SetDebugModeParams{ProjectID: int64(c.Project), Environment: c.Environment, Customer: c.Name, EndsAt: toUnix(end)})
	})
}

// PruneCustomers deletes the debug modes that have ended, and the notifications that are past their project's retention.
func (s *Store) PruneCustomers(ctx context.Context, now time.Time) error {
	return s.write(ctx, func(q *rows.Queries) error {
		for _, project := range s.current.Load().projects {
			kept := now.Add(-project.Retention.Of(event.Activities)).UnixNano()
			if err := q.PruneNotifications(ctx, rows.PruneNotificationsParams{ProjectID: int64(project.ID), HappenedAt: kept}); err != nil {
				return err
			}
		}
		return q.PruneDebugModes(ctx, now.Unix())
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
