// Package demo makes up a small shop, and sends its logs, traces, metrics, errors, LLM calls and activity through the real intake into a project of its own.
package demo

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/control"
)

// Demo is one run of the shop.
type Demo struct {
	store  *control.Store
	intake http.Handler
	ledger ledger
}

// New plans what to send, and changes nothing. intake must serve /v1/logs, /v1/traces, /v1/metrics, /ingest/logs, /ingest/activity and Sentry's envelopes.
func New(ctx context.Context, store *control.Store, intake http.Handler) (*Demo, error) {
	d := &Demo{store: store, intake: intake}
	return d, d.plan(ctx)
}

func (d *Demo) plan(ctx context.Context) error {
	d.ledger = ledger{}
	if err := d.store.ReadDemoProgress(ctx, &d.ledger); err != nil {
		return fmt.Errorf("read how far the demo has come: %w", err)
	}
	d.ledger.catchUp(time.Now())
	return nil
}

// Hint says in a line what to look for. Call it before Run.
func (d *Demo) Hint() string {
	latest := time.Unix(int64(d.ledger.Incidents[len(d.ledger.Incidents)-1]), 0)
	return fmt.Sprintf(`In the project "Demo shop", errors spiked %s. Select the spike, and see what is different.`, humanize.Time(latest))
}

// Run sends history and live traffic until ctx ends. The secret of its key never leaves memory. First it lets furnish add to its project.
func (d *Demo) Run(ctx context.Context, furnish func(context.Context, control.Project) error) error {
	lasting := context.WithoutCancel(ctx)
	if d.store.IsShared() { // another node may have run it since
		if err := d.plan(lasting); err != nil {
			return err
		}
	}
	key, err := d.store.StartDemo(lasting)
	if err != nil {
		return err
	}
	_, project, _ := d.store.IngestKey(key) // if it has been revoked already, the intake says so
	if err = furnish(lasting, project); err == nil {
		err = d.send(ctx, sender{d.intake, key, project.ID})
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = nil
	}
	return errors.Join(err, d.store.StopDemo(lasting))
}

func (d *Demo) send(ctx context.Context, to sender) (err error) {
	if reflect.DeepEqual(d.store.ActivitySettings(to.project), control.DefaultActivitySettings()) {
		_, err = d.store.UpdateActivitySettings(context.WithoutCancel(ctx), to.project, brandShop)
	}
	pods := fleet{}
	for err == nil && ctx.Err() == nil {
		now := time.Now()
		next, found := d.ledger.take(now)
		if !found {
			err = clock.Sleep(ctx, now.Truncate(time.Second).Add(time.Second).Sub(now))
		} else if err = d.store.SaveDemoProgress(context.WithoutCancel(ctx), d.ledger); err == nil {
			play := shop.playMeasured
			if next.isPast(now) {
				play = shop.playOlder
			}
			err = to.send(ctx, play(shop{pods, d.ledger.Incidents}, next), d.store.ActivitySettings(to.project))
		}
	}
	return err
}
