package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/bench/quiz"
	"github.com/plimsoll/plimsoll/bench/system"
	"github.com/plimsoll/plimsoll/bench/usage"
)

// fleetLoad is what each system is sent: a backlog of scrapes at full speed, and then some at their own pace.
type fleetLoad struct {
	corpus.FleetConfig
	Scrapes, LiveScrapes int
}

func (l fleetLoad) series() int { return l.Targets * corpus.SeriesPerTarget }

func (l fleetLoad) after(scrapes int) time.Time {
	return l.Start.Add(time.Duration(scrapes) * corpus.ScrapeInterval)
}

// lastHour is what the queries ask about.
func (l fleetLoad) lastHour() system.Range {
	end := l.after(l.Scrapes + l.LiveScrapes)
	return system.Range{From: end.Add(-time.Hour), To: end}
}

// metricsRun is one system's part in the comparison.
type metricsRun struct {
	*contestant
	sent           fleetLoad
	liveCPUSeconds float64
	answers        map[string][]quiz.Record
	restarted      restart
	uncached       restart // without Plimsoll's memory of recent samples
}

// restart is what is measured of a start on loaded data.
type restart struct {
	busy       time.Duration
	cpuSeconds float64
	latencies  map[string]time.Duration
}

// runMetrics holds Plimsoll against Prometheus, whose answers stand for the truth.
func runMetrics(ctx context.Context, o options) error {
	contestants, err := build(ctx, o, o.formats[0])
	if err != nil {
		return err
	} else if len(contestants) == 0 {
		return errors.New("-signal metrics needs plimsoll or prometheus among the -systems")
	}
	load := fleetLoad{corpus.FleetConfig{Seed: o.seed, Targets: o.series / corpus.SeriesPerTarget}, o.scrapes, o.liveScrapes}
	load.Start = time.Now().Truncate(time.Minute).Add(-time.Duration(load.Scrapes) * corpus.ScrapeInterval)
	runs := map[string]*metricsRun{}
	for _, c := range contestants {
		r := &metricsRun{contestant: c, sent: load, answers: map[string][]quiz.Record{}}
		r.wrong = map[string]error{}
		measure := r.loadAndAsk
		if o.queriesOnly {
			measure = r.askKept
		}
		if err := measure(ctx, o); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		runs[c.name] = r
	}
	var wrong []error
	ours, peer := runs[system.Plimsoll], runs[system.Prometheus]
	if ours != nil && peer != nil {
		for _, query := range quiz.Dashboard() {
			if err := quiz.SamePoints(ours.answers[query.Name], peer.answers[query.Name]); err != nil {
				ours.wrong[query.Name], wrong = err, append(wrong, fmt.Errorf("%s: %w", query.Name, err))
			}
		}
	}
	fmt.Println(reportMetrics(contestants, runs, o))
	if ours != nil && peer != nil && len(wrong) == 0 {
		fmt.Printf("Every point of Plimsoll's answers is within %g of Prometheus's.\n", quiz.PointTolerance)
	}
	if o.serve {
		wrong = append(wrong, ours.serve(ctx))
	}
	return errors.Join(wrong...)
}

func (r *metricsRun) loadAndAsk(ctx context.Context, o options) error {
	err := r.onEmptyFolder(ctx, func(server system.Server) error {
		fleet := corpus.NewFleet(r.sent.FleetConfig)
		if err := r.sendFleet(ctx, server, fleet, o.senders); err != nil {
			return err
		}
		kept, err := json.Marshal(r.sent)
		if err != nil {
			return err
		}
		if r.latencies, err = r.timeDashboard(ctx, server, o); err != nil {
			return err
		}
		return errors.Join(os.WriteFile(r.place.File(keyFile), kept, 0o600), r.countSamples(ctx, server, fleet))
	})
	if err == nil {
		r.disk, err = usage.MeasureDisk(r.place.Data())
	}
	if err != nil {
		return err
	}
	return r.askKept(ctx, o)
}

// askKept starts the system again, so that it has in memory only what it reads from its disk.
func (r *metricsRun) askKept(ctx context.Context, o options) error {
	kept, err := os.ReadFile(r.place.File(keyFile))
	if err == nil {
		err = json.Unmarshal(kept, &r.sent)
	}
	if err != nil {
		return fmt.Errorf("it has no complete load in %s: %w", o.work, err)
	}
	if r.restarted, err = r.restartAndAsk(ctx, o); err != nil || r.name != system.Plimsoll {
		r.uncached = r.restarted // Prometheus has no other way to answer
		return err
	}
	usual, format := r.System, r.format
	defer func() { r.System = usual }()
	format.Uncached = true
	if r.System, err = system.New(r.name, format); err == nil {
		r.uncached, err = r.restartAndAsk(ctx, o)
	}
	return err
}

// restartAndAsk asks once the system has come to rest, which is after Plimsoll's refill and Prometheus's replay.
func (r *metricsRun) restartAndAsk(ctx context.Context, o options) (measured restart, err error) {
	began := time.Now()
	err = r.running(ctx, func(server system.Server) error {
		tree, err := r.answeringTree(ctx, server)
		if err == nil {
			measured.cpuSeconds, err = settledCPU(ctx, tree)
		}
		if err == nil {
			measured.busy = time.Since(began) - quietSeconds*time.Second
			measured.latencies, err = r.timeDashboard(ctx, server, o)
		}
		return err
	})
	return measured, err
}

// countQuery counts all the samples of some series.
func (r *metricsRun) countQuery(selector string) quiz.Query {
	length := r.sent.lastHour().To.Sub(r.sent.Start)
	return quiz.PromQL("count of "+selector, quiz.InstantPath, fmt.Sprintf("sum(count_over_time(%s[%.0fs]))", selector, length.Seconds()))
}

func (r *metricsRun) answeringTree(ctx context.Context, server system.Server) (usage.Tree, error) {
	if _, err := r.count(ctx, server, r.countQuery("up"), r.sent.lastHour()); err != nil {
		return nil, err
	}
	return usage.NewTree(server.PIDs())
}

// sendFleet measures the backlog as any load, and then the CPU time of scrapes that come at their own pace.
func (r *metricsRun) sendFleet(ctx context.Context, server system.Server, fleet *corpus.Fleet, senders int) error {
	tree, err := r.answeringTree(ctx, server)
	if err != nil {
		return err
	}
	err = r.measureUntilSettled(ctx, tree, func(ctx context.Context) error {
		if err := sendScrapes(ctx, server, fleet, r.sent.Scrapes, senders, 0); err != nil {
			return err
		}
		return r.awaitScrapes(ctx, server, r.sent.Scrapes)
	})
	if err != nil || r.sent.LiveScrapes == 0 {
		return err
	}
	log.Printf("%s: %d scrapes at their own pace", r.name, r.sent.LiveScrapes)
	before, err := tree.CPUSeconds()
	if err == nil {
		err = sendScrapes(ctx, server, fleet, r.sent.LiveScrapes, senders, corpus.ScrapeInterval)
	}
	if err != nil {
		return err
	}
	after, err := tree.CPUSeconds()
	r.liveCPUSeconds = after - before
	return errors.Join(err, r.awaitScrapes(ctx, server, r.sent.Scrapes+r.sent.LiveScrapes))
}

// sendScrapes spreads each round over pace, and finishes it before the next, since Prometheus refuses a sample that is out of order.
func sendScrapes(ctx context.Context, server system.Server, fleet *corpus.Fleet, rounds, senders int, pace time.Duration) error {
	for range rounds {
		began := time.Now()
		requests := fleet.Scrape()
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(senders)
		for i, request := range requests {
			group.Go(func() error { return server.Send(ctx, request) })
			time.Sleep(time.Until(began.Add(pace * time.Duration(i+1) / time.Duration(len(requests)))))
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (r *metricsRun) awaitScrapes(ctx context.Context, server system.Server, scrapes int) error {
	return r.awaitCount(ctx, server, r.countQuery("up"), r.sent.lastHour(), scrapes*r.sent.Targets, time.Second)
}

// countSamples checks that each metric has every sample that was sent.
func (r *metricsRun) countSamples(ctx context.Context, server system.Server, fleet *corpus.Fleet) error {
	for name, series := range fleet.Series {
		// In parts, each of which is within what one query may read.
		parts, got := []string{""}, 0
		if strings.HasPrefix(name, "http_") || strings.HasPrefix(name, "node_") {
			parts = nil
			for digit := range 10 {
				parts = append(parts, fmt.Sprintf(`{job=~".*%d"}`, digit))
			}
		}
		for _, part := range parts {
			count, err := r.count(ctx, server, r.countQuery(name+part), r.sent.lastHour())
			if err != nil {
				return err
			}
			got += count
		}
		if want := series * (r.sent.Scrapes + r.sent.LiveScrapes); got != want {
			return fmt.Errorf("%s has %d samples, but %d were acknowledged", name, got, want)
		}
	}
	return nil
}

// timeDashboard keeps each query's first answer, and checks that the others are the same.
func (r *metricsRun) timeDashboard(ctx context.Context, server system.Server, o options) (map[string]time.Duration, error) {
	log.Printf("%s: querying", r.name)
	latencies := map[string]time.Duration{}
	for _, query := range quiz.Dashboard() {
		request := r.Request(query, r.sent.lastHour())
		if o.printQueries {
			log.Printf("%s: %s\n%s", r.name, query.Name, request)
		}
		var times []time.Duration
		for range 1 + o.runs {
			answer, took, err := r.ask(ctx, server, request)
			if r.answers[query.Name] == nil {
				r.answers[query.Name] = answer
			}
			if err == nil {
				err = quiz.SamePoints(answer, r.answers[query.Name])
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", query.Name, err)
			}
			times = append(times, took)
		}
		latencies[query.Name] = median(times[1:])
	}
	return latencies, nil
}

func reportMetrics(contestants []*contestant, runs map[string]*metricsRun, o options) string {
	load := runs[contestants[0].name].sent
	backlog, live := float64(load.series()*load.Scrapes), float64(load.series()*load.LiveScrapes)
	var measures []measure
	if !o.queriesOnly {
		measures = []measure{
			{"Samples per CPU-second", 0, func(c *contestant) float64 { return backlog / c.cpuSeconds }, []target{{1.5, true, system.Prometheus}}},
			{"CPU seconds, merges included", 1, func(c *contestant) float64 { return c.cpuSeconds }, nil},
			{"Samples per second, until searchable", 0, func(c *contestant) float64 { return backlog / c.wall.Seconds() }, nil},
			{"Bytes on disk a sample", 2, func(c *contestant) float64 { return float64(c.disk.Data) / (backlog + live) }, nil},
			{"Peak memory under load, RSS, MB", 0, func(c *contestant) float64 { return float64(c.peak.Resident) / megabyte }, nil},
			{"Peak memory under load, anonymous, MB", 0, func(c *contestant) float64 { return float64(c.peak.Anonymous) / megabyte }, nil},
		}
		if live > 0 {
			seconds := float64(load.LiveScrapes) * corpus.ScrapeInterval.Seconds()
			share := func(c *contestant) float64 { return 100 * runs[c.name].liveCPUSeconds / seconds }
			measures = slices.Insert(measures, 2, measure{"At the pace of the scrapes, % of a core", 1, share, nil})
		}
		measures = append(measures, queryMeasures(quiz.Dashboard(), system.Metrics)...)
	}
	measures = slices.Concat(measures,
		[]measure{
			{"From a restart until at rest, s", 0, func(c *contestant) float64 { return runs[c.name].restarted.busy.Seconds() }, nil},
			{"CPU seconds of that", 1, func(c *contestant) float64 { return runs[c.name].restarted.cpuSeconds }, nil},
		},
		restartMeasures("after a restart", func(name string) restart { return runs[name].restarted }),
		restartMeasures("from ClickHouse", func(name string) restart { return runs[name].uncached }))
	var names []string
	for _, c := range contestants {
		names = append(names, c.name)
	}
	return fmt.Sprintf("%d series, %d scrapes at full speed and %d at their pace, seed %d, %d cores (%s/%s); each query is the median of %d runs.\n\n",
		load.series(), load.Scrapes, load.LiveScrapes, load.Seed, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, o.runs) + table(names, contestants, measures)
}

func restartMeasures(when string, of func(name string) restart) (measures []measure) {
	for _, m := range queryMeasures(quiz.Dashboard(), system.Metrics) {
		measures = append(measures, measure{strings.Replace(m.name, "Queries", "Queries "+when, 1), m.decimals, func(c *contestant) float64 {
			return m.of(&contestant{result: result{latencies: of(c.name).latencies, wrong: c.wrong}})
		}, nil})
	}
	return measures
}
