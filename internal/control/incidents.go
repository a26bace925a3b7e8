package control

import (
	"context"
	"errors"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Incident is the latest run of failures among a customer's events of one type. Its times are in nanoseconds.
type Incident struct {
	Customer Customer
	Type     string
	// Service and Category are those of the first failure.
	Service, Category string
	// FailedAt and SucceededAt are of the latest such events.
	FailedAt, SucceededAt int64
	RecoveredAt           int64 // 0 while it lasts
	// Hold is how long it must go without a failure to recover.
	Hold time.Duration
}

// IncidentChanges is what a batch of events, or the passing of time, has done.
type IncidentChanges struct {
	// Revision is that of the incidents which the changes were made to.
	Revision int64
	// LastEvent is the stream id of the batch's last, or 0 for none. Reserved is the batch's Reservation.
	LastEvent        uint64
	Reserved         Detour
	Saved, Forgotten []Incident
	Notifications    []Notification // in order; the store gives them their Number and State
}

// ErrIncidentsChanged says that the Revision of some changes is not the latest.
var ErrIncidentsChanged = errors.New("the incidents have been changed meanwhile")

// Advance is what a change of incidents did to the Portal.
type Advance struct {
	Revision int64
	// The stream's head went From one id To another. Shift is to be added to the ids of the batch's events.
	From, To, Shift uint64
}

// ChangeIncidents stores all of the changes or none.
func (s *Store) ChangeIncidents(ctx context.Context, changes IncidentChanges) (Advance, error) {
	ctx = context.WithoutCancel(ctx) // or the driver starts a goroutine for each statement
	return writeValue(ctx, s, func(q *rows.Queries) (Advance, error) {
		advance, err := advancePortal(ctx, q, changes)
		if err != nil {
			return advance, err
		}
		for _, i := range changes.Saved {
			if err := q.SaveIncident(ctx, rows.SaveIncidentParams{
				ProjectID: int64(i.Customer.Project), Environment: i.Customer.Environment, Customer: i.Customer.Name, Type: i.Type, Service: i.Service,
				Category: i.Category, FailedAt: i.FailedAt, SucceededAt: i.SucceededAt, RecoveredAt: i.RecoveredAt, Hold: int64(i.Hold),
				Revision: advance.Revision,
			}); err != nil {
				return advance, err
			}
		}
		for _, i := range changes.Forgotten {
			if err := q.DeleteIncident(ctx, rows.DeleteIncidentParams{
				ProjectID: int64(i.Customer.Project), Environment: i.Customer.Environment, Customer: i.Customer.Name, Type: i.Type,
			}); err != nil {
				return advance, err
			}
		}
		return advance, addNotifications(ctx, q, changes.Notifications)
	})
}

func advancePortal(ctx context.Context, q *rows.Queries, changes IncidentChanges) (a Advance, _ error) {
	portal, err := q.CustomerPortal(ctx)
	if err != nil {
		return a, err
	}
	if portal.Revision != changes.Revision {
		return a, ErrIncidentsChanged
	}
	if a.Revision = portal.Revision; len(changes.Saved)+len(changes.Forgotten) > 0 {
		a.Revision++
	}
	if len(changes.Forgotten) > 0 {
		portal.DeletedIn = a.Revision
	}
	if a.From = uint64(portal.StreamHead); changes.Reserved != (Detour{}) {
		if a.Shift, err = finishBatch(ctx, q, changes.Reserved, changes.LastEvent != 0, a.From); err != nil {
			return a, err
		}
	}
	a.To = max(a.From, changes.LastEvent+a.Shift)
	return a, q.AdvancePortal(ctx, rows.AdvancePortalParams{StreamHead: int64(a.To), Revision: a.Revision, DeletedIn: portal.DeletedIn})
}

// Incidents returns those that were saved after a revision. With -1 that is all.
func (s *Store) Incidents(ctx context.Context, after int64) (incidents []Incident, err error) {
	stored, err := s.read.Incidents(ctx, after)
	for _, row := range stored {
		incidents = append(incidents, Incident{
			Customer: Customer{event.ProjectID(row.ProjectID), row.Environment, row.Customer}, Type: row.Type, Service: row.Service,
			Category: row.Category, FailedAt: row.FailedAt, SucceededAt: row.SucceededAt, RecoveredAt: row.RecoveredAt, Hold: time.Duration(row.Hold),
		})
	}
	return incidents, err
}
