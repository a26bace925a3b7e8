// Package customers serves a product's own customers their activity, and shows operators exactly what they get.
package customers

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/limits"
)

const (
	tidyInterval  = 15 * time.Second
	pruneInterval = time.Hour
)

// Reads answers for one customer at a time. Those with a context are one bounded query each, and their errors are
// problems that a customer may see, or else plain errors, which are only logged.
type Reads interface {
	// Feed has cursors of 16 bytes in unpadded base64url, which are encrypted for customers.
	Feed(ctx context.Context, v event.Viewer, all bool, cursor string, limit int) (event.CustomerFeed, error)
	Insights(ctx context.Context, v event.Viewer, now time.Time) (event.Insights, error)
	Metrics(ctx context.Context, v event.Viewer, rangeName, zone string, now time.Time) (event.CustomerMetrics, error)
	// Since returns the first of the events in some stretches, with their ids in the stream, and whether there are more.
	Since(ctx context.Context, v event.Viewer, all bool, stretches []event.Stretch) (events []event.CustomerEvent, more bool, err error)
	// Show and Explain go by the project's settings of this moment.
	Show(e *event.StoredActivity) event.CustomerEvent
	Explain(project event.ProjectID, category string) event.Explanation
}

// Portal is all that customers reach. It is safe for concurrent use.
type Portal struct {
	store *control.Store
	reads Reads
	now   func() time.Time

	keys       keys
	allowances *allowances
	debug      *debugModes
	incidents  *incidents
	hub        *hub
	others     *others // nil unless the row store is shared
}

// Open reads what the row store keeps of customers.
func Open(ctx context.Context, store *control.Store, reads Reads, secretKey string) (*Portal, error) {
	kept, err := store.OpenPortal(ctx)
	if err != nil {
		return nil, err
	}
	keys, err := deriveKeys(secretKey, kept.Salt)
	if err != nil {
		return nil, err
	}
	meter := limits.NewMeter()
	p := &Portal{
		store: store, reads: reads, now: time.Now, keys: keys,
		allowances: newAllowances(meter),
		debug:      &debugModes{store: store},
		incidents:  newIncidents(store),
		hub:        newHub(kept.StreamHead, meter),
	}
	_, err = p.refresh(ctx)
	return p, errors.Join(err, p.debug.reload(ctx))
}

// refresh brings the incidents up to date with the row store, and returns the stream's head there.
func (p *Portal) refresh(ctx context.Context) (head uint64, err error) {
	portal, due, err := p.incidents.refresh(ctx)
	if err == nil && due {
		err = p.incidents.advance(ctx, p.now())
	}
	return portal.StreamHead, err
}

// Stored takes a batch that reads can see, in the order of its stream ids, which it may change. It passes over the
// events that it has had before, also before a restart, and retains none.
func (p *Portal) Stored(ctx context.Context, batch uint64, events []event.StoredActivity) error {
	reserved, err := p.store.Reservation(ctx, batch)
	if err == nil && p.others != nil { // or the first attempt would mostly be on outdated incidents
		_, err = p.refresh(ctx)
	}
	if err != nil {
		return err
	}
	now := p.now()
	// Incidents come first, so that a page that is streamed a failure finds its notification.
	events, advance, err := p.incidents.count(ctx, reserved, events, now)
	if err != nil || advance.From == advance.To {
		return err
	}
	for i := range events {
		events[i].StreamID += advance.Shift
	}
	n := news{From: advance.From, To: advance.To, Events: events}
	if p.others != nil {
		p.announce(n, now)
	}
	p.hub.publish(n, now, p.debug)
	return nil
}

// Run does what is due with the passing of time, until ctx ends.
func (p *Portal) Run(ctx context.Context) {
	tidy, prune := time.Tick(tidyInterval), time.After(tidyInterval)
	for {
		var err error
		select {
		case <-tidy:
			err = p.tidy(ctx)
		case <-prune:
			err, prune = p.store.PruneCustomers(ctx, p.now()), time.After(pruneInterval)
		case <-ctx.Done():
			return
		}
		if err != nil && ctx.Err() == nil {
			slog.Error("could not bring customers' notifications up to date; trying again later", "cause", err)
		}
	}
}

func (p *Portal) tidy(ctx context.Context) error {
	now := p.now()
	p.hub.forget(now)
	p.debug.forget(now)
	return p.incidents.advance(ctx, now)
}

// Meter is that of the customers' requests and streams, for sharing with other nodes.
func (p *Portal) Meter() *limits.Meter { return p.hub.meter }

// EndStreams ends every stream, so that the server can stop. Call it once.
func (p *Portal) EndStreams() { close(p.hub.closed) }

func customerOf(e *event.StoredActivity) control.Customer {
	return control.Customer{Project: e.Project, Environment: e.Environment, Name: string(e.Customer)}
}
