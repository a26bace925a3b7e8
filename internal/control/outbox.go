package control

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// DeliveryState is how far a Delivery has got.
type DeliveryState string

// The states.
const (
	DeliveryWaiting   DeliveryState = "waiting"
	DeliveryDelivered DeliveryState = "delivered"
	DeliveryFailed    DeliveryState = "failed"
)

// Only an alert that flaps in many groups, to a channel that is dead, has this many waiting.
const maxWaitingInQueue = 5000

// Queue names the deliveries that are made in order: those of one alert to one channel.
type Queue struct {
	Alert   int64 // 0 for a test
	Channel int64 // 0 for the alert's own webhook
}

// Delivery is one notice for one destination.
type Delivery struct {
	Queue
	ID          int64
	Project     event.ProjectID
	Destination string   // the channel's name, or the address of the alert's own webhook
	Services    []string // the alert's
	Notice      Notice
	Nonce       string // random, and the same in every attempt
	Created     time.Time
	Attempts    int64
	Attempt     // the last
}

// Attempt is the outcome of trying a delivery.
type Attempt struct {
	State   DeliveryState
	Problem string // may be set although it was delivered, as when one of several recipients was refused
	Tried   time.Time
	Due     time.Time // of the next
}

// NewDelivery returns a waiting delivery that has no destination yet.
func NewDelivery(project event.ProjectID, notice Notice) Delivery {
	return Delivery{Project: project, Notice: notice.bounded(), Nonce: rand.Text(), Created: now(), Attempt: Attempt{State: DeliveryWaiting}}
}

// enqueue adds, in the transaction of a Store.write, a delivery of each notice to each of the alert's channels, and to
// its own webhook unless that is empty. A channel that has been deleted since the alert was read is passed over.
func (s *Store) enqueue(ctx context.Context, q *rows.Queries, alert Definition, webhook string, notices ...Notice) error {
	if _, exists := s.Project(alert.Project); !exists { // it has been deleted, with its log of deliveries
		return nil
	}
	destinations := map[int64]string{}
	if webhook != "" {
		destinations[0] = webhook
		// What waits for a mistyped address would hold up this notice for a day.
		if err := q.ReaddressDeliveries(ctx, rows.ReaddressDeliveriesParams{AlertID: alert.ID, Destination: webhook}); err != nil {
			return err
		}
	}
	for _, name := range alert.Channels {
		channel, err := found(q.DefinitionByName(ctx, rows.DefinitionByNameParams{ProjectID: int64(alert.Project), Kind: string(Channel), Name: name}))
		if err == nil {
			destinations[channel.ID] = name
		} else if !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	for channel, destination := range destinations {
		for _, notice := range notices {
			notice.Name = alert.Name
			d := NewDelivery(alert.Project, notice)
			d.Queue, d.Destination, d.Services = Queue{alert.ID, channel}, destination, alert.Services
			if err := addDelivery(ctx, q, &d); err != nil {
				return err
			}
		}
		select {
		case s.enqueued <- struct{}{}:
		default:
		}
	}
	return nil
}

func addDelivery(ctx context.Context, q *rows.Queries, d *Delivery) error {
	services, _ := json.Marshal(d.Services) // strings never fail
	notice, err := json.Marshal(d.Notice)
	if err != nil {
		return err
	}
	if d.ID, err = nextID(ctx, q, "deliveries"); err != nil {
		return err
	}
	return q.AddDelivery(ctx, rows.AddDeliveryParams{
		ID: d.ID, ProjectID: int64(d.Project), AlertID: d.Alert, ChannelID: d.Channel, Destination: d.Destination,
		Services: string(services), Notice: string(notice), Nonce: d.Nonce, State: string(d.State), Attempts: d.Attempts,
		Problem: d.Problem, CreatedAt: d.Created.Unix(), TriedAt: toUnix(d.Tried), DueAt: toUnix(d.Due),
	})
}

// Enqueued signals its one receiver that WaitingQueues may have more to tell.
func (s *Store) Enqueued() <-chan struct{} { return s.enqueued }

// WaitingQueues returns the queues that are not empty.
func (s *Store) WaitingQueues(ctx context.Context) (queues []Queue, _ error) {
	s.writing.Lock() // Enqueued signals before the commit
	defer s.writing.Unlock()
	stored, err := s.read.WaitingQueues(ctx)
	for _, row := range stored {
		queues = append(queues, Queue{row.AlertID, row.ChannelID})
	}
	return queues, err
}

// WaitingDeliveries returns the front of a queue.
func (s *Store) WaitingDeliveries(ctx context.Context, queue Queue, limit int32) ([]Delivery, error) {
	stored, err := s.read.WaitingDeliveries(ctx, rows.WaitingDeliveriesParams{AlertID: queue.Alert, ChannelID: queue.Channel, Limit: limit})
	if err != nil {
		return nil, err
	}
	return convertAll(stored, deliveryFromRow)
}

// RecordAttempt notes the outcome of deliveries of one queue, and gives up the oldest of a queue that is too long.
// A leader that was cut off may tell of a failure long after its successor has delivered, which then stands.
func (s *Store) RecordAttempt(ctx context.Context, tried []Delivery, outcome Attempt) error {
	return s.write(ctx, func(q *rows.Queries) error {
		for _, d := range tried {
			if err := q.RecordAttempt(ctx, rows.RecordAttemptParams{
				ID: d.ID, State: string(outcome.State), Problem: outcome.Problem, TriedAt: toUnix(outcome.Tried), DueAt: toUnix(outcome.Due),
			}); err != nil {
				return err
			}
		}
		return q.ShedDeliveries(ctx, rows.ShedDeliveriesParams{
			AlertID: tried[0].Alert, ChannelID: tried[0].Channel, Kept: maxWaitingInQueue,
			Problem: fmt.Sprintf("given up, because %d later notices of this alert were waiting", maxWaitingInQueue),
		})
	})
}

func deliveryFromRow(row rows.Delivery) (Delivery, error) {
	d := Delivery{
		Queue: Queue{row.AlertID, row.ChannelID}, ID: row.ID, Project: event.ProjectID(row.ProjectID), Destination: row.Destination,
		Nonce: row.Nonce, Created: fromUnix(row.CreatedAt), Attempts: row.Attempts,
		Attempt: Attempt{DeliveryState(row.State), row.Problem, fromUnix(row.TriedAt), fromUnix(row.DueAt)},
	}
	err := errors.Join(json.Unmarshal([]byte(row.Services), &d.Services), json.Unmarshal([]byte(row.Notice), &d.Notice))
	return d, err
}
