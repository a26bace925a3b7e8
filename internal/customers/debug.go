package customers

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

// debugModes knows which customers are shown all their events, and until when.
type debugModes struct {
	store   *control.Store
	setting sync.Mutex // keeps memory in the order of the row store, with no reader waiting for an fsync
	loading sync.Mutex // keeps a reload from undoing a later setting, and is not held while other nodes are told

	mu   sync.RWMutex
	ends map[control.Customer]time.Time
}

func (d *debugModes) end(c control.Customer) time.Time {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.ends[c]
}

func (d *debugModes) isOn(c control.Customer, now time.Time) bool { return now.Before(d.end(c)) }

// until is nil outside debug mode.
func (d *debugModes) until(c control.Customer, now time.Time) *time.Time {
	if end := d.end(c); now.Before(end) {
		return &end
	}
	return nil
}

func (d *debugModes) set(ctx context.Context, c control.Customer, end time.Time) error {
	d.setting.Lock()
	defer d.setting.Unlock()
	if err := d.store.SetDebugEnd(ctx, c, end); err != nil {
		return err
	}
	d.loading.Lock()
	defer d.loading.Unlock()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ends[c] = end
	return nil
}

func (d *debugModes) reload(ctx context.Context) error {
	d.loading.Lock()
	defer d.loading.Unlock()
	ends, err := d.store.DebugEnds(ctx)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ends = ends
	return nil
}

func (d *debugModes) forget(now time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.ends, func(_ control.Customer, end time.Time) bool { return !now.Before(end) })
}

type debugHours struct {
	Hours int `json:"hours" minimum:"0" maximum:"168" doc:"For how long from now successes are shown too; 0 ends it."`
}

type debugRequest struct{ Body debugHours }

type debugState struct {
	DebugUntil *time.Time `json:"debug_until" doc:"Null outside debug mode."`
}

func (p *Portal) setDebug(ctx context.Context, in *debugRequest) (*api.Reply[debugState], error) {
	customer, now := visitorFrom(ctx).customer, p.now()
	err := p.debug.set(ctx, customer, now.Add(time.Duration(in.Body.Hours)*time.Hour).Truncate(time.Second).UTC())
	return api.Answer(debugState{p.debug.until(customer, now)}, err)
}
