package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
)

func TestEachChangeIsToldOnce(t *testing.T) {
	t.Parallel()
	ctx, config := t.Context(), newConfig(t)
	store := config.Store
	_, err := store.Bootstrap(ctx, "", "")
	must(t, err)
	var channels []int64
	for _, name := range []string{"first", "second"} {
		channel, err := store.SaveDefinition(ctx, control.Author{Project: 1}, control.Definition{Kind: control.Channel, Name: name, Body: "{}"})
		must(t, err)
		channels = append(channels, channel.ID)
	}
	must(t, store.SetHealthChannels(ctx, channels[:1]))

	var (
		state State
		d     *Doctor
		now   = time.Now()
	)
	config.Cluster = clickhouse.NewCluster(clickhouse.Layout{})
	config.More = []Check{{Name: "own", Run: func(context.Context) (Outcome, error) {
		switch state {
		case OK:
			return Outcome{}, nil
		case Unknown:
			return Outcome{}, errors.New("cannot see")
		}
		return Found(Finding{Severity: state, Details: []string{"project 7"}}), nil
	}}}
	// rounds runs the check once a minute, and wants the notices that this adds to the outbox.
	rounds := func(count int, seen State, want ...string) {
		t.Helper()
		for state = seen; count > 0; count-- {
			outcome, err := config.More[0].Run(ctx)
			isNew := len(d.found["own"]) == 0
			d.note(config.More[0], outcome, err)
			if now = now.Add(time.Minute); isNew && len(d.found["own"]) > 0 {
				d.found["own"][0].Since = now
			}
			must(t, d.tell(ctx, now))
		}
		var got []string
		for _, channel := range channels {
			waiting, err := store.WaitingDeliveries(ctx, control.Queue{Alert: control.HealthAlert, Channel: channel}, 10)
			for _, sent := range waiting {
				got = append(got, fmt.Sprint(sent.Destination, " ", sent.Notice.Status, " ", sent.Notice.Severity, " ", sent.Notice.Closed))
				err = errors.Join(err, store.RecordAttempt(ctx, []control.Delivery{sent}, control.Attempt{State: control.DeliveryDelivered}))
			}
			must(t, err)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got the notices %q, want %q", got, want)
		}
	}
	d = open(t, config)
	rounds(2, Warning)
	rounds(1, OK)
	rounds(9, Warning, "first firing warning false")
	rounds(2, OK)
	rounds(1, Warning)
	d = open(t, config) // a restart
	rounds(9, Unknown)
	rounds(9, Warning)
	rounds(9, Critical, "first firing critical false")
	rounds(3, Warning)
	rounds(3, Critical)
	must(t, store.SetHealthChannels(ctx, channels[1:]))
	rounds(3, Critical, "first resolved critical true", "second firing critical false")
	d = open(t, config)
	rounds(9, OK, "second resolved critical false")
	d = open(t, config)
	rounds(9, OK)

	if _, err := store.DeleteDefinition(ctx, control.Author{Project: 1}, control.Channel, channels[1]); err == nil {
		t.Error("a channel that hears of the server's health was deleted")
	}
	if shown, err := store.Deliveries(ctx, control.Author{Project: 1}, control.Queue{Alert: control.HealthAlert}, 0, 10); err != nil || len(shown) > 0 {
		t.Errorf("the project's log shows %v, with %v", shown, err)
	}
}

func TestAnOutageThatBeginsInARoundIsNotToldAsFailedChecks(t *testing.T) {
	t.Parallel()
	config := newConfig(t)
	config.Cluster = clickhouse.NewCluster(clickhouse.Layout{})
	d := open(t, config)
	reading, checks := d.checks[slices.IndexFunc(d.checks, func(c Check) bool { return len(c.Reads) > 0 })], d.checks[len(d.checks)-1]
	alertsAfter := func(failures ...error) int {
		for _, failure := range failures {
			d.note(reading, Outcome{}, failure)
			outcome, err := checks.Run(t.Context())
			d.note(checks, outcome, err)
		}
		must(t, d.tell(t.Context(), time.Now().Add(time.Hour)))
		return len(d.memory.Alerts)
	}
	if alerts := alertsAfter(clickhouse.ErrTimeout, errNeedsClickHouse); alerts != 0 {
		t.Errorf("its beginning made %d alerts", alerts)
	}
	if alerts := alertsAfter(clickhouse.ErrTimeout); alerts != 1 {
		t.Errorf("a check that keeps failing made %d alerts", alerts)
	}
	if alertsAfter(errNeedsClickHouse); len(d.found[checks.Name]) != 1 {
		t.Error("an outage ended what had been told")
	}
}
