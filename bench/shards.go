package main

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/bench/system"
)

const (
	shardsSignal = "shards"
	// The most CPU that a row may take with two shards, against one.
	mostShardsRatio = 1.2
)

// runShards loads the same logs into the embedded engine, one shard and two, all on this machine.
func runShards(ctx context.Context, o options) error {
	built, err := build(ctx, o, o.formats[0])
	if err != nil {
		return err
	}
	config := corpus.Config{Seed: o.seed, Rows: o.rows, End: time.Now().Truncate(time.Minute)}
	w, err := generateLogs(config, built[0].format)
	if err != nil {
		return err
	}
	var all []*contestant
	crossed := map[string]int64{}
	for shards, name := range []string{"embedded", "one-shard", "two-shards"} {
		c := *built[0]
		if c.name, c.place, c.key.Corpus = name, c.place.Beside(name), config; shards > 0 {
			c.System = system.OnShards(c.System, shards)
		}
		err := c.load(ctx, w, o.senders, func(server system.Server) error {
			if err := c.measureQueries(ctx, server, o); err != nil || shards < 2 {
				return err
			}
			return c.measureCrossing(ctx, server.(*system.ShardedServer), o, crossed)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, &c)
	}
	printShards(all, crossed, o)
	return disagreements(all)
}

// measureCrossing takes the mean of several runs, since they begin at each shard in turn.
func (c *contestant) measureCrossing(ctx context.Context, server *system.ShardedServer, o options, crossed map[string]int64) error {
	for _, query := range c.key.Queries() {
		before := server.Crossed()
		if _, err := c.timeQuery(ctx, server, query, o); err != nil {
			return fmt.Errorf("%s: %w", query.Name, err)
		}
		crossed[query.Name] = (server.Crossed() - before) / int64(1+o.runs)
	}
	return nil
}

func printShards(all []*contestant, crossed map[string]int64, o options) {
	fmt.Printf("%d log rows as OTLP, seed %d, %d cores (%s/%s); medians of %d runs.\n\n", o.rows, o.seed, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, o.runs)
	fmt.Println("| | Embedded | One shard | Two shards | KB between the two |\n|---|--:|--:|--:|--:|")
	line := func(name, between string, of func(*contestant) float64) {
		fmt.Printf("| %s | %.1f | %.1f | %.1f | %s |\n", name, of(all[0]), of(all[1]), of(all[2]), between)
	}
	line("CPU seconds, merges included", "", func(c *contestant) float64 { return c.cpuSeconds })
	line("Bytes on disk a row", "", func(c *contestant) float64 { return float64(c.disk.Data) / float64(o.rows) })
	for _, query := range all[0].key.Queries() {
		line(query.Name+", ms", fmt.Sprintf("%.0f", float64(crossed[query.Name])/1000), func(c *contestant) float64 { return c.latencies[query.Name].Seconds() * 1000 })
	}
	fmt.Printf("\nWith two shards a row takes %.2f times the CPU of one shard, and %.2f times that of the embedded engine; the target is at most %.1f.\n",
		all[2].cpuSeconds/all[1].cpuSeconds, all[2].cpuSeconds/all[0].cpuSeconds, mostShardsRatio)
}
