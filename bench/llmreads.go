package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/bench/quiz"
	"github.com/plimsoll/plimsoll/bench/system"
)

// The values of -part.
const (
	proxyPart = "proxy"
	readsPart = "reads"
)

// runReads times the reads of a week of LLM calls. They are sent as spans, since the proxy records only the present.
func runReads(ctx context.Context, o options) error {
	built, err := build(ctx, o, system.Format{Protocol: system.Calls})
	if err != nil {
		return err
	}
	c := built[0]
	if o.queriesOnly {
		err = measureKept(ctx, o, built)
	} else {
		c.key.Corpus = corpus.Config{Seed: o.seed, Rows: o.calls, End: time.Now().Truncate(time.Minute), Calls: true, Week: true}
		c.pace = c.awaitBacklog
		err = c.measure(ctx, o, streamCalls(c.key.Corpus))
	}
	if err != nil {
		return err
	}
	fmt.Println(reportReads(c, o))
	if o.serve {
		err = c.serve(ctx)
	}
	return errors.Join(err, disagreements(built))
}

// awaitBacklog keeps the spool from filling, since calls are acknowledged sooner than they are loaded.
func (c *contestant) awaitBacklog(ctx context.Context, server system.Server, sent int) error {
	const lookEvery, mostWaiting = 100, 300 // requests
	if sent%lookEvery != 0 {
		return nil
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(time.Second) {
		if loaded, err := c.count(ctx, server, c.key.CountAll(), c.loadedRange()); err != nil || loaded >= (sent-mostWaiting)*corpus.RequestRows {
			return err
		}
	}
	return fmt.Errorf("the calls that were sent %s ago have not been loaded", patience)
}

func streamCalls(config corpus.Config) workload {
	return func(send func([]byte) bool) (key quiz.Key, bytes int, err error) {
		defer debug.FreeOSMemory() // or the answers' garbage is collected while queries are timed
		key, err = quiz.SolveCalls(config, func(request []byte) bool {
			bytes += len(request)
			return send(request)
		})
		return key, bytes, err
	}
}

func reportReads(c *contestant, o options) string {
	var text strings.Builder
	calls := c.key.Corpus.Rows
	fmt.Fprintf(&text, "%d LLM calls over a week, %g%% with bodies, seed %d, %d cores (%s/%s).\n",
		calls, 100*corpus.BodyShare, c.key.Corpus.Seed, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	if !o.queriesOnly {
		fmt.Fprintf(&text, "With their spans and bodies, they loaded at %.0f a second and %.0f a CPU-second, and take %.0f bytes each on disk.\n",
			float64(calls)/c.wall.Seconds(), float64(calls)/c.cpuSeconds, float64(c.disk.Data)/float64(calls))
	}
	fmt.Fprintf(&text, "\n| Query | Median of %d runs, ms | Target |\n|---|--:|---|\n", o.runs)
	for _, query := range c.key.Queries() {
		took, verdict := latency(query.Name).of(c), ""
		if c.wrong[query.Name] != nil {
			verdict = "**wrong**"
		} else if query.Name == quiz.TopPrompts {
			verdict = target{limit: 100}.verdict(map[string]float64{system.Plimsoll: took})
		}
		fmt.Fprintf(&text, "| %s | %.1f | %s |\n", query.Name, took, verdict)
	}
	return text.String()
}
