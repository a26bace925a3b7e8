package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/bench/quiz"
	"github.com/plimsoll/plimsoll/bench/system"
	"github.com/plimsoll/plimsoll/bench/usage"
)

// keyFile, beside a system's data, holds the answer key of what was loaded into it.
const keyFile = "answers.json"

// contestant is a system with its binary, its folder and what has been measured of it.
type contestant struct {
	system.System
	name, binary string
	place        system.Place
	format       system.Format
	key          quiz.Key
	// awaitGrouped, if set, is a further wait that counts as part of a load.
	awaitGrouped func(context.Context, system.Server) error
	// pace, if set, is called before each request is sent, with the number of those before it.
	pace func(ctx context.Context, server system.Server, sent int) error
	result
}

// result is zero where nothing was measured.
type result struct {
	idle, peak usage.Memory
	freshness  []time.Duration
	sentBytes  int
	cpuSeconds float64
	wall       time.Duration
	disk       usage.Disk
	latencies  map[string]time.Duration
	wrong      map[string]error
}

func run(ctx context.Context, o options) error {
	if o.signal == system.Errors {
		return runErrors(ctx, o)
	}
	if o.signal == system.LLM {
		return runLLM(ctx, o)
	}
	if o.signal == system.Activity {
		return runActivity(ctx, o)
	}
	if o.signal == system.Metrics {
		return runMetrics(ctx, o)
	}
	if o.signal == alertsSignal {
		return runAlerts(ctx, o)
	}
	if o.signal == yearSignal {
		return runYear(ctx, o)
	}
	if o.signal == shardsSignal {
		return runShards(ctx, o)
	}
	var all []*contestant
	for _, format := range o.formats {
		contestants, err := build(ctx, o, format)
		if err != nil {
			return err
		}
		if len(contestants) == 0 {
			continue
		}
		measure := measureAll
		if o.queriesOnly {
			measure = measureKept
		}
		if err := measure(ctx, o, contestants); err != nil {
			return err
		}
		// OpenSearch takes nothing but bulk, so that stands beside JSON lines too.
		earlier := slices.IndexFunc(all, func(c *contestant) bool { return c.name == system.OpenSearch })
		all = append(all, contestants...)
		if earlier >= 0 && format.Protocol == system.JSONLines {
			contestants = append(contestants, all[earlier])
		}
		fmt.Println(report(contestants, o))
		debug.FreeOSMemory()
	}
	var err error
	if o.serve {
		err = all[slices.IndexFunc(all, func(c *contestant) bool { return c.name == system.Plimsoll })].serve(ctx)
	}
	return errors.Join(err, disagreements(all))
}

// build returns the systems that take format.
func build(ctx context.Context, o options, format system.Format) ([]*contestant, error) {
	work, err := filepath.Abs(o.work)
	if err != nil {
		return nil, err
	}
	suffix := "-" + format.Protocol
	if o.week {
		suffix += "-week"
	}
	given := map[string]string{system.Plimsoll: o.plimsoll, system.OpenSearch: o.openSearch}
	var contestants []*contestant
	for _, name := range o.systems {
		c := &contestant{name: name, format: format, place: system.Place(filepath.Join(work, name+suffix))}
		c.System, err = system.New(name, format)
		switch {
		case err != nil:
			return nil, err
		case !format.Takes(name):
			continue
		case given[name] != "":
			c.binary, err = filepath.Abs(given[name])
		default:
			log.Printf("%s: building", name)
			c.binary, err = c.Build(ctx)
		}
		if name == system.OpenSearch && errors.Is(err, exec.ErrNotFound) {
			fmt.Print("OpenSearch is left out: it is not on the PATH, and -opensearch does not name it.\n\n")
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		contestants = append(contestants, c)
	}
	return contestants, nil
}

func measureAll(ctx context.Context, o options, contestants []*contestant) (err error) {
	var w workload
	var generated corpus.Config
	end := time.Now().Truncate(time.Minute)
	for _, c := range contestants {
		c.key.Corpus = corpus.Config{Seed: o.seed, Rows: o.rowsFor(c), End: end, Shipper: c.format.Shipper, Traces: c.format.Protocol == system.Spans, Week: o.week}
		if c.key.Corpus.Traces {
			w = streamSpans(c.key.Corpus, c.format, c.name == system.Collector)
		} else if c.key.Corpus != generated {
			generated = c.key.Corpus
			if w, err = generateLogs(generated, c.format); err != nil {
				return err
			}
		}
		if err := c.measure(ctx, o, w); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

func (c *contestant) measure(ctx context.Context, o options, w workload) error {
	if o.probes > 0 && c.format.Protocol == system.OTLP {
		if err := c.onEmptyFolder(ctx, func(server system.Server) error { return c.measureQuiet(ctx, server, o) }); err != nil {
			return err
		}
	}
	return c.load(ctx, w, o.senders, func(server system.Server) error {
		key, err := json.Marshal(c.key)
		if err != nil {
			return err
		}
		return errors.Join(os.WriteFile(c.place.File(keyFile), key, 0o600), c.measureQueries(ctx, server, o))
	})
}

// load measures a load into an empty folder, then lets ask use the server, and measures the disk once that has stopped.
func (c *contestant) load(ctx context.Context, w workload, senders int, ask func(system.Server) error) error {
	err := c.onEmptyFolder(ctx, func(server system.Server) error {
		if err := c.measureLoad(ctx, server, w, senders); err != nil {
			return err
		}
		return ask(server)
	})
	if err == nil {
		c.disk, err = usage.MeasureDisk(c.place.Data())
	}
	return err
}

func measureKept(ctx context.Context, o options, contestants []*contestant) error {
	for _, c := range contestants {
		key, err := os.ReadFile(c.place.File(keyFile))
		if err == nil {
			err = json.Unmarshal(key, &c.key)
		}
		if err != nil {
			return fmt.Errorf("%s has no complete load in %s: %w", c.name, o.work, err)
		}
		if first := contestants[0]; (c.name != system.OpenSearch && !o.week && c.key.Corpus.Rows != first.key.Corpus.Rows) ||
			c.key.Corpus.Seed != first.key.Corpus.Seed {
			return fmt.Errorf("%s and %s were loaded with different -rows or -seed", first.name, c.name)
		}
		if err := c.running(ctx, func(server system.Server) error { return c.measureSettled(ctx, server, o) }); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

// measureSettled waits out the work of starting, as a load waits out its merges.
func (c *contestant) measureSettled(ctx context.Context, server system.Server, o options) error {
	tree, err := c.readyTree(ctx, server)
	if err == nil {
		_, err = settledCPU(ctx, tree)
	}
	if err != nil {
		return err
	}
	return c.measureQueries(ctx, server, o)
}

func (c *contestant) onEmptyFolder(ctx context.Context, use func(system.Server) error) error {
	if err := errors.Join(os.RemoveAll(c.place.Data()), os.RemoveAll(c.place.File(keyFile)), os.MkdirAll(string(c.place), 0o711)); err != nil {
		return err
	}
	return c.running(ctx, use)
}

func (c *contestant) running(ctx context.Context, use func(system.Server) error) error {
	server, err := c.Start(ctx, c.binary, c.place)
	if err != nil {
		return err
	}
	return errors.Join(use(server), server.Stop())
}

func (c *contestant) serve(ctx context.Context) error {
	return c.running(ctx, func(server system.Server) error {
		log.Printf("%s: serving as process %v until process %d is interrupted\n%s", c.name, server.PIDs(), os.Getpid(), server)
		<-ctx.Done()
		return nil
	})
}

// disagreements compares with the truth alone: systems that all agree with it agree with each other.
func disagreements(contestants []*contestant) error {
	var all []error
	for _, c := range contestants {
		for _, query := range c.key.Queries() {
			if err := c.wrong[query.Name]; err != nil {
				all = append(all, fmt.Errorf("%s, %s, %s: %w", c.name, c.format.Protocol, query.Name, err))
			}
		}
	}
	return errors.Join(all...)
}
