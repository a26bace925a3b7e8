package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plimsoll/plimsoll/bench/quiz"
	"github.com/plimsoll/plimsoll/bench/system"
	"github.com/plimsoll/plimsoll/bench/usage"
)

const (
	// Merges have settled when a system has used under quietShare of a core for quietSeconds.
	// That outlasts VictoriaLogs' flush interval and ClickHouse's pause between looks for a merge, 5 s each.
	quietSeconds = 15
	quietShare   = 0.04
	patience     = 10 * time.Minute
)

// measureLoad sends a workload, and waits until all of it is searchable.
func (c *contestant) measureLoad(ctx context.Context, server system.Server, w workload, senders int) error {
	tree, err := c.readyTree(ctx, server)
	if err != nil {
		return err
	}
	return c.measureUntilSettled(ctx, tree, func(ctx context.Context) error {
		if err := c.sendAll(ctx, server, w, senders); err != nil {
			return err
		}
		log.Printf("%s: all is acknowledged", c.name)
		err := c.awaitCount(ctx, server, c.key.CountAll(), c.loadedRange(), c.key.Corpus.Rows, 200*time.Millisecond)
		if err != nil || c.awaitGrouped == nil {
			return err
		}
		return c.awaitGrouped(ctx, server)
	})
}

// measureUntilSettled counts CPU time and memory from the start of a load until merges have settled.
func (c *contestant) measureUntilSettled(ctx context.Context, tree usage.Tree, load func(context.Context) error) error {
	log.Printf("%s: loading", c.name)
	runtime.GC() // or the generator's garbage is collected on the system's time
	before, err := tree.CPUSeconds()
	if err != nil {
		return err
	}
	return alongside(ctx, func(ctx context.Context) (err error) {
		c.peak, err = tree.PeakMemory(ctx)
		return err
	}, func(ctx context.Context) error {
		began := time.Now()
		if err := load(ctx); err != nil {
			return err
		}
		c.wall = time.Since(began)
		log.Printf("%s: searchable after %.1f s; waiting for merges", c.name, c.wall.Seconds())
		after, err := settledCPU(ctx, tree)
		c.cpuSeconds = after - before
		return err
	})
}

// readyTree returns a server's processes once it has answered a query, for which it needs them all.
func (c *contestant) readyTree(ctx context.Context, server system.Server) (usage.Tree, error) {
	if _, err := c.count(ctx, server, c.key.CountAll(), c.loadedRange()); err != nil {
		return nil, err
	}
	return usage.NewTree(server.PIDs())
}

func (c *contestant) sendAll(ctx context.Context, server system.Server, w workload, senders int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(senders)
	var (
		err, paceErr error
		sent         int
	)
	c.key, c.sentBytes, err = w(func(request []byte) bool {
		if c.pace != nil {
			paceErr = c.pace(ctx, server, sent)
		}
		sent++
		group.Go(func() error { return server.Send(ctx, request) })
		return ctx.Err() == nil && paceErr == nil
	})
	return errors.Join(group.Wait(), paceErr, err)
}

func (c *contestant) awaitCount(ctx context.Context, server system.Server, query quiz.Query, within system.Range, want int, every time.Duration) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(every) {
		got, err := c.count(ctx, server, query, within)
		if err != nil || got == want {
			return err
		}
		if got > want || time.Now().After(deadline) {
			return fmt.Errorf("the %s is %d, but %d were acknowledged", query.Name, got, want)
		}
	}
}

// settledCPU waits for a quiet spell and returns the CPU time at its end.
func settledCPU(ctx context.Context, tree usage.Tree) (float64, error) {
	var history []float64
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(time.Second) {
		now, err := tree.CPUSeconds()
		if err := errors.Join(err, ctx.Err()); err != nil {
			return 0, err
		}
		if len(history) >= quietSeconds && now-history[len(history)-quietSeconds] < quietShare*quietSeconds {
			return now, nil
		}
		history = append(history, now)
	}
	return 0, fmt.Errorf("still busy %s after the load", patience)
}

// alongside runs background for as long as work takes. A failure of either ends both.
func alongside(ctx context.Context, background, work func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	backgroundCtx, stop := context.WithCancel(ctx)
	group.Go(func() error { return background(backgroundCtx) })
	group.Go(func() error {
		defer stop()
		return work(ctx)
	})
	return group.Wait()
}
