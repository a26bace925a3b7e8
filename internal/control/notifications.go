package control

import (
	"context"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

// The kinds of notification.
const (
	OfIncident = "incident"
	OfRecovery = "recovery"
)

// The states of a notification.
const (
	Created   = "created"
	Seen      = "seen"
	Dismissed = "dismissed"
)

// A notification keeps its creation and this many of its latest events, so that a customer cannot fill the disk with them.
const maxNotificationEvents = 100

// Notification tells a customer that an incident began or ended.
type Notification struct {
	Customer                Customer
	Number                  int64 // among the customer's
	Kind, State             string
	Time                    time.Time
	Type, Service, Category string
}

func addNotifications(ctx context.Context, q *rows.Queries, notifications []Notification) error {
	if len(notifications) == 0 {
		return nil
	}
	last, err := q.ReserveIDs(ctx, rows.ReserveIDsParams{Name: "customer_notifications", Count: int64(len(notifications))})
	for i := 0; err == nil && i < len(notifications); i++ {
		err = addNotification(ctx, q, last-int64(len(notifications)-1-i), notifications[i])
	}
	return err
}

func addNotification(ctx context.Context, q *rows.Queries, id int64, n Notification) error {
	c := n.Customer
	previous, err := q.LastNotificationNumber(ctx, rows.LastNotificationNumberParams{ProjectID: int64(c.Project), Environment: c.Environment, Customer: c.Name})
	if err != nil {
		return err
	}
	if err := q.AddNotification(ctx, rows.AddNotificationParams{
		ProjectID: int64(c.Project), Environment: c.Environment, Customer: c.Name, Number: previous + 1, ID: id,
		Kind: n.Kind, HappenedAt: n.Time.UnixNano(), Type: n.Type, Service: n.Service, Category: n.Category,
	}); err != nil {
		return err
	}
	return q.AddNotificationEvent(ctx, rows.AddNotificationEventParams{NotificationID: id, State: Created, CreatedAt: now().Unix()})
}

// Notifications returns up to limit of a customer's, the last made first.
func (s *Store) Notifications(ctx context.Context, c Customer, limit int32) (notifications []Notification, err error) {
	stored, err := s.read.Notifications(ctx, rows.NotificationsParams{ProjectID: int64(c.Project), Environment: c.Environment, Customer: c.Name, Limit: limit})
	for _, row := range stored {
		notifications = append(notifications, Notification{c, row.Number, row.Kind, row.State, time.Unix(0, row.HappenedAt).UTC(), row.Type, row.Service, row.Category})
	}
	return notifications, err
}

// MarkNotification appends an event to one of a customer's notifications, unless it is in that state already.
func (s *Store) MarkNotification(ctx context.Context, c Customer, number int64, state string) error {
	return s.write(ctx, func(q *rows.Queries) error {
		last, err := found(q.LastNotificationEvent(ctx, rows.LastNotificationEventParams{
			ProjectID: int64(c.Project), Environment: c.Environment, Customer: c.Name, Number: number,
		}))
		if err != nil || last.State == state {
			return err
		}
		next := rows.AddNotificationEventParams{NotificationID: last.NotificationID, Position: last.Position + 1, State: state, CreatedAt: now().Unix()}
		if err := q.AddNotificationEvent(ctx, next); err != nil {
			return err
		}
		return q.PruneNotificationEvents(ctx, rows.PruneNotificationEventsParams{NotificationID: next.NotificationID, Position: next.Position - maxNotificationEvents})
	})
}
