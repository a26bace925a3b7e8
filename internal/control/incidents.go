package control

import (
	"context"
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
	StreamHead       uint64
	Saved, Forgotten []Incident
	Notifications    []Notification // in order; the store gives them their Number and State
}

// ChangeIncidents stores all of the changes or none.
func (s *Store) ChangeIncidents(ctx context.Context, changes IncidentChanges) error {
	ctx = context.WithoutCancel(ctx) // or the driver starts a goroutine for each statement
	return s.write(ctx, func(q *rows.Queries) error {
		for _, i := range changes.Saved {
			if err := q.SaveIncident(ctx, rows.SaveIncidentParams{
				ProjectID: int64(i.Customer.Project), Environment: i.Customer.Environment, Customer: i.Customer.Name, Type: i.Type, Service: i.Service,
				Category: i.Category, FailedAt: i.FailedAt, SucceededAt: i.SucceededAt, RecoveredAt: i.RecoveredAt, Hold: int64(i.Hold),
			}); err != nil {
				return err
			}
		}
		for _, i := range changes.Forgotten {
			if err := q.DeleteIncident(ctx, rows.DeleteIncidentParams{
				ProjectID: int64(i.Customer.Project), Environment: i.Customer.Environment, Customer: i.Customer.Name, Type: i.Type,
			}); err != nil {
				return err
			}
		}
		if err := addNotifications(ctx, q, changes.Notifications); err != nil {
			return err
		}
		return q.SetStreamHead(ctx, int64(changes.StreamHead))
	})
}

func readIncidents(ctx context.Context, q *rows.Queries) (incidents []Incident, err error) {
	stored, err := q.Incidents(ctx)
	for _, row := range stored {
		incidents = append(incidents, Incident{
			Customer: Customer{event.ProjectID(row.ProjectID), row.Environment, row.Customer}, Type: row.Type, Service: row.Service,
			Category: row.Category, FailedAt: row.FailedAt, SucceededAt: row.SucceededAt, RecoveredAt: row.RecoveredAt, Hold: time.Duration(row.Hold),
		})
	}
	return incidents, err
}
