package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/bench/quiz"
	"github.com/plimsoll/plimsoll/bench/system"
)

const (
	idleTime = 5 * time.Second
	// The light load is 1,000 rows a second.
	lightRows     = 100
	lightInterval = 100 * time.Millisecond
)

// measureQuiet takes the memory of a system that has no data, then the time from acknowledged to searchable under light load.
func (c *contestant) measureQuiet(ctx context.Context, server system.Server, o options) error {
	log.Printf("%s: idle, then under light load", c.name)
	tree, err := c.readyTree(ctx, server)
	if err != nil {
		return err
	}
	time.Sleep(idleTime)
	if c.idle, err = tree.Memory(); err != nil {
		return err
	}
	return alongside(ctx, func(ctx context.Context) error { return c.trickle(ctx, server, o.seed) }, func(ctx context.Context) error {
		pauses := rand.New(rand.NewPCG(o.seed, 0))
		for i := range o.probes {
			// Without a random pause, each probe would arrive just after the flush that showed the last one.
			time.Sleep(time.Duration(pauses.Int64N(int64(time.Second))))
			if err := c.probe(ctx, server, fmt.Sprint("probe", i)); err != nil {
				return err
			}
		}
		return nil
	})
}

// trickle sends generated rows, stamped with the present time, until ctx ends.
func (c *contestant) trickle(ctx context.Context, server system.Server, seed uint64) error {
	tick := time.Tick(lightInterval)
	for request := range corpus.Requests(corpus.Config{Seed: seed, Rows: int(corpus.Period/lightInterval) * lightRows, End: time.Now()}) {
		for rows := range slices.Chunk(request, lightRows) {
			select {
			case <-tick:
			case <-ctx.Done():
				return nil
			}
			for i := range rows {
				rows[i].Time = time.Now().UnixNano()
			}
			body, _ := c.format.Encode(rows)
			if err := server.Send(context.WithoutCancel(ctx), body); err != nil {
				return err
			}
		}
	}
	return nil
}

// probe sends the only row of a service and times how long after its acknowledgement a search finds it.
func (c *contestant) probe(ctx context.Context, server system.Server, service string) error {
	now := time.Now()
	pod := &corpus.Pod{Resource: []corpus.Attribute{{Key: corpus.ServiceKey, Value: service}}}
	body, _ := c.format.Encode(corpus.Request{{Pod: pod, Time: now.UnixNano(), Level: corpus.Info, Message: "probe"}})
	if err := server.Send(ctx, body); err != nil {
		return err
	}
	acknowledged := time.Now()
	err := c.awaitCount(ctx, server, quiz.CountService(service), system.Range{From: now.Add(-time.Minute), To: now.Add(time.Minute)}, 1, 25*time.Millisecond)
	c.freshness = append(c.freshness, time.Since(acknowledged))
	return err
}
