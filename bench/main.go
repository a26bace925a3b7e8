// Command bench runs Plimsoll and its peers in turn on the same logs, checks their answers and prints a table.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/plimsoll/plimsoll/bench/system"
	"github.com/plimsoll/plimsoll/internal/engine"
)

const introduction = `Usage, on Linux, in bench/: go run . [flags]

Sends the same generated Kubernetes logs to each system in turn, times 13 queries, and prints a Markdown table.
Exits with 1 if any answer differs from the one computed from the generator. A missed target is only reported.
The encoded requests are held in memory, at about 350 bytes a row.

`

type options struct {
	rows, senders, runs, probes      int
	seed                             uint64
	systems                          []string
	work, plimsoll                   string
	queriesOnly, printQueries, serve bool
}

func parseOptions() (options, error) {
	var o options
	flag.IntVar(&o.rows, "rows", 6_000_000, "rows to send, spread over the last 6 hours")
	flag.Uint64Var(&o.seed, "seed", 1, "seed of the generator")
	systems := flag.String("systems", strings.Join([]string{system.Plimsoll, system.VictoriaLogs, system.Collector}, ","), "systems to run, in order")
	flag.StringVar(&o.work, "work", "", "`folder` to keep the data and logs in; a load replaces SYSTEM/data in it (default: a temporary one)")
	flag.StringVar(&o.plimsoll, "plimsoll", "", "prebuilt plimsoll `binary` (default: build this checkout)")
	flag.IntVar(&o.senders, "senders", 4, "concurrent senders")
	flag.IntVar(&o.runs, "runs", 9, "timed runs of each query, after one to warm up")
	flag.IntVar(&o.probes, "probes", 15, "rows timed from acknowledged to searchable; 0 skips that and idle memory")
	flag.BoolVar(&o.queriesOnly, "queries-only", false, "load nothing: run only the queries, on the data kept in -work")
	flag.BoolVar(&o.printQueries, "print-queries", false, "print each query's request, on standard error")
	flag.BoolVar(&o.serve, "serve", false, "after the table, run Plimsoll on its loaded data until interrupted, for profiling")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, introduction)
		flag.PrintDefaults()
	}
	flag.Parse()
	o.systems = strings.Split(*systems, ",")
	switch {
	case flag.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case min(o.rows, o.senders, o.runs) < 1:
		return o, errors.New("-rows, -senders and -runs must be at least 1")
	case o.queriesOnly && o.work == "":
		return o, errors.New("-queries-only needs the -work folder of an earlier run")
	case o.serve && !slices.Contains(o.systems, system.Plimsoll):
		return o, errors.New("-serve needs plimsoll among the -systems")
	}
	return o, nil
}

func main() {
	engine.RunIfChild()
	log.SetFlags(log.Ltime)
	o, err := parseOptions()
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = inWorkFolder(ctx, o)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// inWorkFolder keeps a temporary folder only after a failure, whose cause may be in its logs.
func inWorkFolder(ctx context.Context, o options) (err error) {
	if o.work != "" {
		return run(ctx, o)
	}
	if o.work, err = os.MkdirTemp("", "plimsoll-bench-"); err != nil {
		return err
	}
	if err = run(ctx, o); err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w\nthe data and logs are kept in %s", err, o.work)
	}
	return errors.Join(err, os.RemoveAll(o.work))
}
