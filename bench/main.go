// Command bench runs Plimsoll and its peers in turn on the same logs or spans, checks their answers and prints a table.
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

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/bench/system"
	"github.com/plimsoll/plimsoll/internal/engine"
)

const introduction = `Usage, on Linux, in bench/: go run . [flags]

Sends the same generated Kubernetes logs to each system in turn, times 13 queries, and prints a Markdown table
for each format. With -signal spans it sends traces to Plimsoll and the Collector instead, and with
-signal errors it sends Plimsoll Sentry events, and as many bytes of JSON lines.
With -signal llm it makes calls through Plimsoll's LLM proxy, through a bare reverse proxy and directly,
and then times the reads of a week of calls.
With -signal activity it sends Plimsoll a month of customers' events, and times what those customers read.
With -signal metrics it remote-writes to Plimsoll and to the prometheus on the PATH, and times the queries of a dashboard.
With -signal alerts it measures the CPU that Plimsoll takes for -rules alerts, while logs and metrics arrive.
With -signal year it times Plimsoll's start and the 13 queries of the last hour, with one day of logs and with -days.
With -signal shards it sends the logs to Plimsoll alone, on one shard and on two, and counts the bytes between those for each query.
Exits with 1 if any answer differs from the one computed from the generator. A missed target is only reported.
Encoded logs are held in memory, at about 350 bytes a row as OTLP and 1,100 as JSON.

`

type options struct {
	rows, jsonRows, openSearchRows     int
	spans, weekSpans                   int
	events, issues, listedIssues       int
	eventSenders                       int
	proxyCalls, proxyRate, openStreams int
	calls                              int
	activities, customers              int
	viewers, streams                   int
	series, scrapes, liveScrapes       int
	rules, alertMinutes                int
	days, dayRows, hourRows            int
	signal, part                       string
	week                               bool
	senders, runs, probes              int
	formats                            []system.Format
	seed                               uint64
	systems                            []string
	work, plimsoll, openSearch         string
	queriesOnly, printQueries, serve   bool
}

func allProtocols() []string { return []string{system.OTLP, system.Bulk, system.JSONLines} }

func parseOptions() (options, error) {
	var o options
	flag.IntVar(&o.rows, "rows", 6_000_000, "rows to send as OTLP, spread over the last 6 hours")
	flag.IntVar(&o.jsonRows, "json-rows", 3_000_000, "rows to send as bulk and as JSON lines")
	flag.IntVar(&o.openSearchRows, "opensearch-rows", 1_000_000, "the most rows to send to OpenSearch")
	flag.StringVar(&o.signal, "signal", "logs", "what to send: logs, spans, errors, llm, activity, metrics, alerts, year or shards")
	flag.IntVar(&o.days, "days", 365, "daily partitions to compare with one")
	flag.IntVar(&o.hourRows, "hour-rows", 200_000, "rows in the last hour of the -days")
	flag.IntVar(&o.dayRows, "day-rows", 1000, "rows on each of the earlier -days")
	flag.IntVar(&o.rules, "rules", 1000, "alerts to evaluate each minute")
	flag.IntVar(&o.alertMinutes, "alert-minutes", 3, "minutes to measure without the -rules, and again with them")
	flag.IntVar(&o.series, "series", 100_000, "series of metrics, in targets of 500")
	flag.IntVar(&o.scrapes, "scrapes", 280, "samples of each series, 15 s apart, to send at full speed")
	flag.IntVar(&o.liveScrapes, "live-scrapes", 8, "samples of each series to send after those, one in 15 s")
	flag.IntVar(&o.activities, "activities", 50_000_000, "events of activity to send, spread over the last 30 days")
	flag.IntVar(&o.customers, "customers", 10_000, "customers whose -activities they are")
	flag.IntVar(&o.viewers, "viewers", 200, "customers whose reads are timed")
	flag.IntVar(&o.streams, "streams", 5000, "customers who hold a stream of activity open")
	flag.StringVar(&o.part, "part", "", "with -signal llm, run only this: proxy or reads")
	flag.IntVar(&o.calls, "calls", 20_000_000, "LLM calls to read, spread over the last 7 days")
	flag.IntVar(&o.proxyCalls, "proxy-calls", 2000, "LLM calls to time, of each size by each route")
	flag.IntVar(&o.proxyRate, "proxy-rate", 50, "LLM calls a second by each route")
	flag.IntVar(&o.openStreams, "open-streams", 2000, "streams to hold open through each proxy")
	flag.IntVar(&o.events, "events", 20_000, "errors of 50 KB to send, once as one issue and once as -issues")
	flag.IntVar(&o.issues, "issues", 10_000, "distinct issues among the -events")
	flag.IntVar(&o.listedIssues, "listed-issues", 100_000, "issues to time the list of")
	flag.IntVar(&o.eventSenders, "event-senders", 32, "concurrent senders of errors, which come one to a request")
	flag.IntVar(&o.spans, "spans", 3_000_000, "spans to send, spread over the last 6 hours")
	flag.BoolVar(&o.week, "week", false, "spread the spans over 7 days, and send Plimsoll -week-spans of them")
	flag.IntVar(&o.weekSpans, "week-spans", 100_000_000, "spans to send to Plimsoll with -week")
	protocols := flag.String("formats", strings.Join(allProtocols(), ","), "formats to send, in order")
	shipper := flag.String("shipper", string(corpus.Vector), "whose records the JSON is shaped as: vector or fluentbit")
	compress := flag.Bool("gzip", false, "compress the requests")
	flag.StringVar(&o.openSearch, "opensearch", "", "OpenSearch's `script` (default: opensearch on the PATH; left out if there is none)")
	flag.Uint64Var(&o.seed, "seed", 1, "seed of the generator")
	systems := flag.String("systems", strings.Join([]string{system.Plimsoll, system.VictoriaLogs, system.Collector, system.OpenSearch, system.Prometheus}, ","), "systems to run, in order")
	flag.StringVar(&o.work, "work", "", "`folder` to keep the data and logs in; a load replaces SYSTEM-FORMAT/data in it (default: a temporary one)")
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
	for protocol := range strings.SplitSeq(*protocols, ",") {
		format := system.Format{Protocol: protocol, Gzip: *compress}
		if !slices.Contains(allProtocols(), protocol) {
			return o, fmt.Errorf("unknown format %q: choose from %s", protocol, strings.Join(allProtocols(), ", "))
		} else if protocol != system.OTLP {
			format.Shipper = corpus.Shipper(*shipper)
		}
		o.formats = append(o.formats, format)
	}
	if o.signal == system.Spans {
		o.formats = []system.Format{{Protocol: system.Spans, Gzip: *compress}}
	}
	if o.signal == system.Errors {
		o.formats = []system.Format{{Protocol: system.JSONLines, Shipper: corpus.Shipper(*shipper), Gzip: *compress}}
	}
	if o.signal == system.LLM || o.signal == system.Activity || o.signal == system.Metrics {
		o.formats = []system.Format{{Protocol: o.signal}}
	}
	if o.signal == alertsSignal || o.signal == yearSignal || o.signal == shardsSignal {
		o.formats, o.systems = []system.Format{{Protocol: system.OTLP}}, []string{system.Plimsoll}
	}
	switch {
	case min(o.rules, o.alertMinutes) < 1:
		return o, errors.New("-rules and -alert-minutes must be at least 1")
	case !slices.Contains([]string{"logs", system.Spans, system.Errors, system.LLM, system.Activity, system.Metrics, alertsSignal, yearSignal, shardsSignal}, o.signal):
		return o, fmt.Errorf("unknown signal %q: choose logs, spans, errors, llm, activity, metrics, alerts, year or shards", o.signal)
	case min(o.days-1, o.dayRows, o.hourRows) < 1:
		return o, errors.New("-days must be at least 2, and -day-rows and -hour-rows at least 1")
	case o.series < corpus.SeriesPerTarget || o.scrapes < 2 || o.liveScrapes < 0:
		return o, fmt.Errorf("-series must be at least %d, -scrapes at least 2 and -live-scrapes at least 0", corpus.SeriesPerTarget)
	case min(o.activities, o.customers, o.viewers, o.streams) < 1:
		return o, errors.New("-activities, -customers, -viewers and -streams must be at least 1")
	case min(o.proxyCalls-1, o.proxyRate, o.openStreams) < 1:
		return o, errors.New("-proxy-calls must be at least 2, and -proxy-rate and -open-streams at least 1")
	case min(o.events, o.issues, o.listedIssues, o.eventSenders) < 1 || max(o.issues, o.listedIssues) > corpus.MaxIssues:
		return o, fmt.Errorf("-events and -event-senders must be at least 1, and the issues from 1 to %d", corpus.MaxIssues)
	case o.part != "" && (o.signal != system.LLM || o.part != proxyPart && o.part != readsPart):
		return o, errors.New("-part is proxy or reads, and needs -signal llm")
	case o.queriesOnly && (o.signal == system.Errors || o.signal == alertsSignal || o.signal == yearSignal || o.signal == shardsSignal || o.part == proxyPart):
		return o, errors.New("-queries-only is for logs, spans, activity, metrics and the reads of LLM calls")
	case o.week && o.signal != system.Spans:
		return o, errors.New("-week needs -signal spans")
	case *shipper != string(corpus.Vector) && *shipper != string(corpus.FluentBit):
		return o, fmt.Errorf("unknown shipper %q: choose vector or fluentbit", *shipper)
	case flag.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case min(o.rows, o.jsonRows, o.openSearchRows, o.spans, o.weekSpans, o.calls, o.senders, o.runs) < 1:
		return o, errors.New("the rows, the spans, -calls, -senders and -runs must be at least 1")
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
	if err = os.Chmod(o.work, 0o711); err != nil { // OpenSearch may run as another user
		return err
	}
	if err = run(ctx, o); err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w\nthe data and logs are kept in %s", err, o.work)
	}
	return errors.Join(err, os.RemoveAll(o.work))
}
