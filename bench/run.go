package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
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
	key          quiz.Key
	result
}

// result is zero where nothing was measured.
type result struct {
	idle, peak usage.Memory
	freshness  []time.Duration
	cpuSeconds float64
	wall       time.Duration
	disk       usage.Disk
	latencies  map[string]time.Duration
	wrong      map[string]error
}

func run(ctx context.Context, o options) error {
	contestants, err := build(ctx, o)
	if err != nil {
		return err
	}
	measure := measureAll
	if o.queriesOnly {
		measure = measureKept
	}
	if err := measure(ctx, o, contestants); err != nil {
		return err
	}
	fmt.Print(report(contestants, o))
	if o.serve {
		debug.FreeOSMemory()
		err = contestants[slices.Index(o.systems, system.Plimsoll)].serve(ctx)
	}
	return errors.Join(err, disagreements(contestants))
}

func build(ctx context.Context, o options) ([]*contestant, error) {
	work, err := filepath.Abs(o.work)
	if err != nil {
		return nil, err
	}
	var contestants []*contestant
	for _, name := range o.systems {
		c := &contestant{name: name, place: system.Place(filepath.Join(work, name))}
		if c.System, err = system.New(name); err != nil {
			return nil, err
		}
		if name == system.Plimsoll && o.plimsoll != "" {
			c.binary, err = filepath.Abs(o.plimsoll)
		} else {
			log.Printf("%s: building", name)
			c.binary, err = c.Build(ctx)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		contestants = append(contestants, c)
	}
	return contestants, nil
}

func measureAll(ctx context.Context, o options, contestants []*contestant) error {
	log.Printf("generating %d rows", o.rows)
	var requests [][]byte
	config := corpus.Config{Seed: o.seed, Rows: o.rows, End: time.Now().Truncate(time.Minute)}
	key, err := quiz.Solve(config, func(request corpus.Request) { requests = append(requests, slices.Clone(request.OTLP())) })
	if err != nil {
		return err
	}
	for _, c := range contestants {
		c.key = key
		if err := c.measure(ctx, o, requests); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

func (c *contestant) measure(ctx context.Context, o options, requests [][]byte) (err error) {
	if o.probes > 0 {
		if err := c.onEmptyFolder(ctx, func(server system.Server) error { return c.measureQuiet(ctx, server, o) }); err != nil {
			return err
		}
	}
	err = c.onEmptyFolder(ctx, func(server system.Server) error {
		if err := c.measureLoad(ctx, server, requests, o.senders); err != nil {
			return err
		}
		key, err := json.Marshal(c.key)
		if err != nil {
			return err
		}
		return errors.Join(os.WriteFile(c.place.File(keyFile), key, 0o600), c.measureQueries(ctx, server, o))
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
		if first := contestants[0]; c.key.Corpus.Rows != first.key.Corpus.Rows || c.key.Corpus.Seed != first.key.Corpus.Seed {
			return fmt.Errorf("%s and %s were loaded with different -rows or -seed", first.name, c.name)
		}
		if err := c.running(ctx, func(server system.Server) error { return c.measureQueries(ctx, server, o) }); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

func (c *contestant) onEmptyFolder(ctx context.Context, use func(system.Server) error) error {
	if err := errors.Join(os.RemoveAll(c.place.Data()), os.RemoveAll(c.place.File(keyFile)), os.MkdirAll(string(c.place), 0o700)); err != nil {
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
		for _, query := range quiz.Queries(c.key.Subjects) {
			if err := c.wrong[query.Name]; err != nil {
				all = append(all, fmt.Errorf("%s, %s: %w", c.name, query.Name, err))
			}
		}
	}
	return errors.Join(all...)
}
