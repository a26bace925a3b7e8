package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"net/http"
	"runtime"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/bench/quiz"
	"github.com/plimsoll/plimsoll/bench/system"
	"github.com/plimsoll/plimsoll/bench/usage"
)

const (
	yearSignal  = "year"
	timedStarts = 5
	// It outlasts the first round of expiry, which is not part of being idle.
	settleTime   = 6 * time.Second
	idleMeasured = 10 * time.Second
	// The most that a last-hour search and a start may take with 365 days, against one.
	mostYearRatio = 1.5
)

// aged is a server's folder with the same last hour as the other, and what has been measured of it.
type aged struct {
	*contestant
	days        int
	starts      []time.Duration
	startCPU    []time.Duration
	searches    map[string][]time.Duration
	idlePercent float64
}

// runYear compares a folder of one day with one of -days. It takes turns between them, so that noise falls on both.
func runYear(ctx context.Context, o options) error {
	built, err := build(ctx, o, o.formats[0])
	if err != nil {
		return err
	}
	var requests [][]byte
	config := corpus.Config{Seed: o.seed, Rows: o.hourRows, End: time.Now().Truncate(time.Minute)}
	built[0].key, err = quiz.Solve(config, func(request corpus.Request) {
		for i := range request { // before the answers are worked out
			request[i].Time = config.End.UnixNano() - 1 - (config.End.UnixNano()-request[i].Time)/int64(corpus.Period/time.Hour)
		}
		body, _ := built[0].format.Encode(request)
		requests = append(requests, body)
	})
	if err != nil {
		return err
	}
	var both [2]*aged
	for i, days := range []int{1, o.days} {
		c := *built[0]
		c.place = c.place.Beside(fmt.Sprintf("%s-%d-days", c.name, days))
		both[i] = &aged{contestant: &c, days: days, searches: map[string][]time.Duration{}}
		if err := c.onEmptyFolder(ctx, func(server system.Server) error { return both[i].fill(ctx, server, requests, o) }); err != nil {
			return err
		}
	}
	log.Print("timing starts")
	for range timedStarts {
		if err := errors.Join(both[0].timeStart(ctx), both[1].timeStart(ctx)); err != nil {
			return err
		}
	}
	err = both[0].running(ctx, func(day system.Server) error {
		return both[1].running(ctx, func(year system.Server) error { return measureBoth(ctx, both, [2]system.Server{day, year}, o.runs) })
	})
	if err == nil {
		printYear(both, o)
	}
	return err
}

func (a *aged) lastHour() system.Range {
	return system.Range{From: a.key.Corpus.End.Add(-time.Hour), To: a.key.Corpus.End}
}

func (a *aged) fill(ctx context.Context, server system.Server, lastHour [][]byte, o options) error {
	log.Printf("loading %d days", a.days)
	const day = 24 * time.Hour
	err := system.NewPortal(server).Ask(ctx, "", http.MethodPut, "/api/v1/projects/1/retention", fmt.Sprintf(`{"logs_days":%d}`, o.days+1), nil)
	for i := 0; err == nil && i < len(lastHour); i++ {
		err = server.Send(ctx, lastHour[i])
	}
	end, earlier := a.key.Corpus.End, 0
	for request := range corpus.Requests(corpus.Config{Seed: o.seed + 1, Rows: (a.days - 1) * o.dayRows, End: end}) {
		if err != nil {
			return err
		}
		for i := range request {
			start := end.Truncate(day).Add(-time.Duration(1+earlier/o.dayRows) * day)
			request[i].Time = start.UnixNano() + request[i].Time - a.key.Corpus.Start().UnixNano()
			earlier++
		}
		body, _ := a.format.Encode(request)
		err = server.Send(ctx, body)
	}
	if err != nil {
		return err
	}
	all := system.Range{From: end.Add(-time.Duration(a.days) * day), To: end}
	if err := system.NewPortal(server).AwaitLoaded(ctx); err != nil {
		return err
	}
	return a.awaitCount(ctx, server, a.key.CountAll(), all, o.hourRows+earlier, 200*time.Millisecond)
}

// search times one query of the last hour, and checks its answer.
func (a *aged) search(ctx context.Context, server system.Server, query quiz.Query) (time.Duration, error) {
	answer, took, err := a.ask(ctx, server, a.Request(query, a.lastHour()))
	if err == nil {
		err = a.key.Answers[query.Name].Check(answer)
	}
	if err != nil {
		return 0, fmt.Errorf("%d days, %s: %w", a.days, query.Name, err)
	}
	return took, nil
}

// timeStart measures from the start of the process until a search has been answered.
func (a *aged) timeStart(ctx context.Context) error {
	began := time.Now()
	return a.running(ctx, func(server system.Server) error {
		if err := system.NewPortal(server).AwaitReadable(ctx, a.Request(a.key.Queries()[0], a.lastHour())); err != nil {
			return err
		}
		a.starts = append(a.starts, time.Since(began))
		tree, err := usage.NewTree(server.PIDs())
		if err != nil {
			return err
		}
		seconds, err := tree.CPUSeconds()
		a.startCPU = append(a.startCPU, time.Duration(seconds*float64(time.Second)))
		return err
	})
}

func measureBoth(ctx context.Context, both [2]*aged, servers [2]system.Server, runs int) (err error) {
	log.Print("measuring idle servers, then searching")
	var (
		trees  [2]usage.Tree
		before [2]float64
	)
	for i, a := range both {
		err = errors.Join(err, system.NewPortal(servers[i]).AwaitReadable(ctx, a.Request(a.key.CountAll(), a.lastHour())))
	}
	err = errors.Join(err, pause(ctx, settleTime))
	for i := 0; err == nil && i < len(both); i++ {
		if trees[i], err = usage.NewTree(servers[i].PIDs()); err == nil {
			before[i], err = trees[i].CPUSeconds()
		}
	}
	if err := errors.Join(err, pause(ctx, idleMeasured)); err != nil {
		return err
	}
	for i, a := range both {
		after, cpuErr := trees[i].CPUSeconds()
		a.idlePercent = 100 * (after - before[i]) / idleMeasured.Seconds()
		if a.idle, err = trees[i].Memory(); err != nil || cpuErr != nil {
			return errors.Join(err, cpuErr)
		}
	}
	for _, query := range both[0].key.Queries() {
		for run := range 2 * (1 + runs) {
			a := both[run%2]
			took, err := a.search(ctx, servers[run%2], query)
			if err != nil {
				return err
			}
			if run >= 2 { // each has warmed up
				a.searches[query.Name] = append(a.searches[query.Name], took)
			}
		}
	}
	return nil
}

func printYear(both [2]*aged, o options) {
	day, year := both[0], both[1]
	fmt.Printf("%d log rows in the last hour and %d on each earlier day, seed %d, %d cores (%s/%s); medians of %d starts and %d searches.\n\n",
		o.hourRows, o.dayRows, o.seed, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, timedStarts, o.runs)
	fmt.Printf("| | 1 day | %d days | Ratio |\n|---|--:|--:|--:|\n", year.days)
	line := func(name string, one, many float64) float64 {
		fmt.Printf("| %s | %.1f | %.1f | %.2f |\n", name, one, many, many/one)
		return many / one
	}
	millis := func(times []time.Duration) float64 { return median(times).Seconds() * 1000 }
	start := line("Start until a search is answered, ms", millis(day.starts), millis(year.starts))
	line("CPU of that, ms", millis(day.startCPU), millis(year.startCPU))
	queries, worst, means := day.key.Queries(), 0.0, [2]float64{1, 1}
	for _, query := range queries {
		one, many := millis(day.searches[query.Name]), millis(year.searches[query.Name])
		worst = max(worst, line(query.Name+", ms", one, many))
		means = [2]float64{means[0] * math.Pow(one, 1/float64(len(queries))), means[1] * math.Pow(many, 1/float64(len(queries)))}
	}
	mean := line("Searches, geometric mean, ms", means[0], means[1])
	line("Idle, % of a core", day.idlePercent, year.idlePercent)
	line("Idle, anonymous MiB", float64(day.idle.Anonymous)/(1<<20), float64(year.idle.Anonymous)/(1<<20))
	fmt.Printf("\nA start takes %.2f times as long and a search %.2f, or %.2f at worst; the target for 365 days is at most %.1f.\n", start, mean, worst, mostYearRatio)
}
