package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/textproto"
	"sync/atomic"
	"time"

	"github.com/plimsoll/plimsoll/sdk/activity"
)

// message is an order on its way, as Kafka or RabbitMQ would carry it.
type message struct {
	headers  textproto.MIMEHeader
	customer string
	order    int64
	queued   time.Time
}

type deliveries struct {
	events    *activity.Emitter
	queue     chan message
	lastOrder atomic.Int64
	database  database
}

// accept queues an order if there is room, with the correlation id of its request.
func (d *deliveries) accept(ctx context.Context, customer string) bool {
	m := message{textproto.MIMEHeader{}, customer, d.lastOrder.Add(1), time.Now()}
	activity.Inject(ctx, m.headers.Set)
	select {
	case d.queue <- m:
		slog.InfoContext(ctx, "order queued", "order", m.order)
		return true
	default:
		return false
	}
}

func (d *deliveries) work() {
	for m := range d.queue {
		d.deliver(activity.Extract(context.Background(), m.headers.Get), m)
	}
}

// deliver tells the customer in plain words what happened, and leaves the error itself to the log.
func (d *deliveries) deliver(ctx context.Context, m message) {
	began := time.Now()
	err := d.database.insert()
	event := activity.Event{
		Customer: m.customer,
		Type:     "delivery",
		Outcome:  activity.Succeeded,
		Message:  fmt.Sprintf("Order %d was delivered", m.order),
		Latency:  time.Since(m.queued),
		Stages:   []activity.Stage{{Name: "queue", Duration: began.Sub(m.queued)}, {Name: "database", Duration: time.Since(began)}},
		Context:  map[string]any{"table": "orders", "worker": "worker-1"},
	}
	if err != nil {
		slog.WarnContext(ctx, "insert failed", "order", m.order, "error", err)
		event.Outcome, event.FailureCategory = activity.Failed, "table_missing"
		event.Message = fmt.Sprintf("Order %d was not delivered", m.order)
	}
	d.events.Emit(ctx, event)
}

// database stands in for the customer's.
type database struct{ dropped atomic.Bool }

func (d *database) insert() error {
	missing := d.dropped.Load()
	time.Sleep(20*time.Millisecond + rand.N(60*time.Millisecond))
	if missing {
		return errors.New(`relation "orders" does not exist`)
	}
	return nil
}
