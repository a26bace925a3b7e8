package channels

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	// An attempt that a shutdown cuts short is made again, and its receiver may then have it twice.
	shutdownGrace = 5 * time.Second
	pruneEvery    = 10 * time.Minute
)

// Run empties the outbox until ctx ends. Each queue that has something waiting gets a goroutine, so it delays no other.
func (c *Channels) Run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	running, drained := map[control.Queue]bool{}, make(chan control.Queue)
	prune := time.NewTicker(pruneEvery)
	defer prune.Stop()
	// A queue that has drained may have been added to just before, so another look follows. It serves for many.
	look := time.After(0)
	lookSoon := func() {
		if look == nil {
			look = time.After(20 * time.Millisecond)
		}
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-prune.C:
			if err := c.store.PruneDeliveries(ctx); err != nil && ctx.Err() == nil {
				slog.ErrorContext(ctx, "could not prune the log of deliveries", "cause", err)
			}
		case <-c.store.Enqueued():
			lookSoon()
		case queue := <-drained:
			delete(running, queue)
			lookSoon()
		case <-look:
			look = nil
			for _, queue := range c.waitingQueues(ctx) {
				if !running[queue] {
					running[queue] = true
					workers.Go(func() { c.drain(ctx, queue, drained) })
				}
			}
		}
	}
}

func (c *Channels) waitingQueues(ctx context.Context) (queues []control.Queue) {
	persist(ctx, func() (err error) {
		queues, err = c.store.WaitingQueues(ctx)
		return err
	})
	return queues
}

// persist repeats work on the row store until it succeeds or ctx ends.
func persist(ctx context.Context, work func() error) {
	for retry := (spool.Retry{}); ; {
		err := work()
		if err == nil || ctx.Err() != nil {
			return
		}
		retry.Wait(ctx, slog.Default(), "cannot use the outbox of alerts", err)
	}
}

func (c *Channels) drain(ctx context.Context, queue control.Queue, drained chan<- control.Queue) {
	for more := true; more && ctx.Err() == nil; {
		persist(ctx, func() (err error) {
			more, err = c.step(ctx, queue)
			return err
		})
	}
	select {
	case drained <- queue:
	case <-ctx.Done():
	}
}

// step tries the front of a queue, and returns once the next attempt is due. Its errors are the row store's.
func (c *Channels) step(ctx context.Context, queue control.Queue) (more bool, _ error) {
	waiting, err := c.store.WaitingDeliveries(ctx, queue, 1)
	if err != nil || len(waiting) == 0 {
		return false, err
	}
	front := waiting[0]
	release, err := c.turns.await(ctx, destinationOf(front))
	if err != nil {
		return false, err
	}
	outcome, version, err := c.attempt(ctx, front)
	release()
	if err == nil && outcome.State == control.DeliveryWaiting {
		c.pause(ctx, front, outcome.Due, version)
	}
	return true, err
}

func destinationOf(d control.Delivery) string {
	if d.Channel != 0 {
		return fmt.Sprint(d.Channel)
	}
	return fmt.Sprint(d.Project, " ", d.Destination)
}

// attempt sends a message and records how that went. It also returns the version of the channel that it used.
func (c *Channels) attempt(ctx context.Context, front control.Delivery) (outcome control.Attempt, version int64, _ error) {
	ch, version, failure := c.channelOf(ctx, front)
	if failure != nil && !errors.Is(failure, control.ErrNotFound) {
		return outcome, 0, failure
	}
	tried := []control.Delivery{front}
	if groupsInMessage[ch.Kind] > 1 {
		waiting, err := c.store.WaitingDeliveries(ctx, front.Queue, maxMerged)
		if err != nil {
			return outcome, 0, err
		}
		tried = merged(ch.Kind, waiting)
	}
	if err := c.store.CheckTerm(ctx); err != nil { // or the next leader may be sending it too
		return outcome, 0, err
	}
	sending, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, cancel) })()
	if failure == nil {
		failure = c.send(sending, ch, tried)
	} else {
		failure = hopelessError{errors.New("the channel has been deleted")}
	}
	outcome = outcomeOf(failure, ch, tried, time.Now())
	recording := nodes.Beyond(ctx)
	persist(recording, func() error { return c.store.RecordAttempt(context.WithoutCancel(recording), tried, outcome) })
	c.report(ctx, tried, outcome)
	if busy, isBusy := errors.AsType[busyError](failure); isBusy { // keeping the turn slows the channel's other alerts too
		c.pause(ctx, front, time.Now().Add(busy.wait), version)
	}
	return outcome, version, nil
}

func (c *Channels) channelOf(ctx context.Context, d control.Delivery) (_ channel, version int64, _ error) {
	if d.Channel == 0 {
		return channel{settings{Kind: webhook}, secrets{URL: d.Destination}}, 0, nil
	}
	definition, err := c.store.Definition(ctx, control.Author{Project: d.Project}, control.Channel, d.Channel)
	if err != nil {
		return channel{}, 0, err
	}
	ch, err := c.open(definition)
	return ch, definition.Version, err
}

func (c *Channels) report(ctx context.Context, tried []control.Delivery, outcome control.Attempt) {
	c.attempts.WithLabelValues(string(outcome.State)).Add(float64(len(tried)))
	if d := tried[0]; outcome.Problem != "" && (d.Attempts == 0 || outcome.State != control.DeliveryWaiting) {
		slog.WarnContext(ctx, "a notice of an alert did not reach everyone",
			"project", d.Project, "alert", d.Notice.Name, "to", shownDestination(d), "state", outcome.State, "cause", outcome.Problem)
	}
}

// pause waits until due, or until the delivery's channel is no longer of this version: someone may have mended it.
func (c *Channels) pause(ctx context.Context, d control.Delivery, due time.Time, version int64) {
	for seen := int64(-1); time.Now().Before(due); {
		if changes := c.store.DefinitionChanges(); changes != seen {
			if _, current, _ := c.channelOf(ctx, d); current != version { // the next attempt meets any error
				return
			}
			seen = changes
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(time.Until(due), time.Second)):
		}
	}
}
