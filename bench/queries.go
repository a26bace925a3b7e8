package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/bench/quiz"
	"github.com/plimsoll/plimsoll/bench/system"
)

// measureQueries goes on after a query that fails or is wrong, so that one run shows them all.
func (c *contestant) measureQueries(ctx context.Context, server system.Server, o options) error {
	log.Printf("%s: querying", c.name)
	c.latencies, c.wrong = map[string]time.Duration{}, map[string]error{}
	for _, query := range c.key.Queries() {
		took, err := c.timeQuery(ctx, server, query, o)
		if c.name == system.Collector && query.OtherSQL != "" && err == nil {
			first := took
			query.SQL = query.OtherSQL
			took, err = c.timeQuery(ctx, server, query, o)
			log.Printf("%s: %s took %v one way and %v the other", c.name, query.Name, first, took)
			took = min(first, took)
		}
		c.latencies[query.Name], c.wrong[query.Name] = took, err
	}
	return ctx.Err()
}

// timeQuery returns the median time to a reply's last byte. It checks every reply, the warm-up's too.
func (c *contestant) timeQuery(ctx context.Context, server system.Server, query quiz.Query, o options) (time.Duration, error) {
	request, truth := c.Request(query, c.loadedRange()), c.key.Answers[query.Name]
	if o.printQueries {
		log.Printf("%s: %s\n%s", c.name, query.Name, request)
	}
	var times []time.Duration
	for range 1 + o.runs {
		answer, took, err := c.ask(ctx, server, request)
		if err == nil {
			err = truth.Check(answer)
		}
		if err != nil {
			return 0, err
		}
		times = append(times, took)
	}
	return median(times[1:]), nil
}

func (c *contestant) ask(ctx context.Context, server system.Server, request string) ([]quiz.Record, time.Duration, error) {
	began := time.Now()
	reply, err := server.Fetch(ctx, request)
	took := time.Since(began)
	if err != nil {
		return nil, 0, err
	}
	answer, err := c.Decode(reply)
	if err != nil {
		return nil, 0, fmt.Errorf("read the reply: %w", err)
	}
	return answer, took, nil
}

func (c *contestant) count(ctx context.Context, server system.Server, query quiz.Query, within system.Range) (int, error) {
	answer, _, err := c.ask(ctx, server, c.Request(query, within))
	if err != nil || len(answer) == 0 {
		return 0, err
	}
	count, err := answer[0].Value()
	return int(count), err
}

func (c *contestant) loadedRange() system.Range {
	return system.Range{From: c.key.Corpus.Start(), To: c.key.Corpus.End}
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
