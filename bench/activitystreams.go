package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/bench/system"
)

// audience is customers who each have a stream.
type audience struct {
	portal  *system.Portal
	tokens  []string
	streams []*system.Stream
	awaited string // what the ids of the last failures start with
}

// holdStreams sends each stream a failure, and another while it is disconnected, and counts the reads meanwhile.
func (r *activityRun) holdStreams(ctx context.Context) (err error) {
	log.Printf("opening %d streams", r.streams)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel() // which closes them
	a := &audience{portal: r.portal, tokens: make([]string, r.streams), streams: make([]*system.Stream, r.streams)}
	for i := range a.tokens {
		if a.tokens[i], err = r.portal.Mint(ctx, corpus.CustomerName(i), liveEnvironment); err != nil {
			return err
		}
	}
	before, err := r.readsSoFar(ctx)
	if err != nil {
		return err
	}
	var took []time.Duration
	for _, step := range []func(context.Context) error{a.connect, a.fail, a.receive, a.leave, a.fail, a.portal.AwaitLoaded, a.connect, a.receive} {
		began := time.Now()
		if err := step(ctx); err != nil {
			return err
		}
		took = append(took, time.Since(began))
	}
	after, err := r.readsSoFar(ctx)
	fmt.Fprintf(&r.report, "| From acknowledged until each of %d streams has its failure, ms | %d | |\n", r.streams, took[2].Milliseconds())
	fmt.Fprintf(&r.report, "| Until all have reconnected and have the one that they missed, ms | %d | |\n", (took[6] + took[7]).Milliseconds())
	fmt.Fprintf(&r.report, "| Reads of ClickHouse meanwhile | %.0f | %s |\n", after-before, target{}.verdict(map[string]float64{system.Plimsoll: after - before}))
	return err
}

func (r *activityRun) readsSoFar(ctx context.Context) (float64, error) {
	customers, err := r.portal.Metric(ctx, customerQueries)
	operators, failure := r.portal.Metric(ctx, `plimsoll_clickhouse_queries_total{for="operators"}`)
	return customers + operators, errors.Join(err, failure)
}

func (a *audience) connect(ctx context.Context) (err error) {
	for i, earlier := range a.streams {
		lastID := ""
		if earlier != nil {
			lastID = earlier.LastID
		}
		if a.streams[i], err = a.portal.Open(ctx, a.tokens[i], lastID); err != nil {
			return err
		}
	}
	return nil
}

func (a *audience) leave(context.Context) (err error) {
	for _, stream := range a.streams {
		err = errors.Join(err, stream.Close())
	}
	return err
}

func (a *audience) fail(ctx context.Context) error {
	a.awaited = rand.Text()
	var body []byte
	for i := range a.streams {
		body = appendLive(body, fmt.Sprint(a.awaited, i), i, "failed")
	}
	return a.portal.Send(ctx, body)
}

func (a *audience) receive(context.Context) error {
	for i, stream := range a.streams {
		if id, err := stream.Next(); err != nil || id != fmt.Sprint(a.awaited, i) {
			return errors.Join(fmt.Errorf("stream %d got the event %q", i, id), err)
		}
	}
	return nil
}
