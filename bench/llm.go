package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/bench/system"
	"github.com/plimsoll/plimsoll/bench/usage"
)

const (
	direct, bare = "direct", "bare"
	// A turn is long enough for several inserts into ClickHouse to fall within it.
	turnCalls, warmUpCalls = 250, 4
	// An open stream has a chunk every second, and so outlasts the opening of all the others.
	openStreamPause = time.Second
	smallPrompt     = 2_000
)

func runLLM(ctx context.Context, o options) error {
	o.systems = []string{system.Plimsoll}
	if o.part != readsPart && !o.queriesOnly {
		built, err := build(ctx, o, o.formats[0])
		if err == nil {
			err = runProxy(ctx, o, built[0])
		}
		if err != nil || o.part == proxyPart {
			return err
		}
	}
	return runReads(ctx, o)
}

// runProxy holds the LLM proxy against a bare one. A call that is answered or recorded wrongly ends it.
func runProxy(ctx context.Context, o options, c *contestant) (err error) {
	upstream, err := system.StartStandIn(ctx, c.place.Beside("provider"), nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, upstream.Stop()) }()
	bareProxy, err := system.StartStandIn(ctx, c.place.Beside("bare-proxy"), &upstream)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, bareProxy.Stop()) }()
	return c.onEmptyFolder(ctx, func(server system.Server) error {
		ours, err := system.RouteThrough(ctx, server, upstream)
		if err != nil {
			return err
		}
		race := &proxyRace{options: o, prompts: corpus.NewPrompts(o.seed), caller: newCaller()}
		race.routes = map[string]system.Route{direct: upstream, bare: bareProxy, system.Plimsoll: ours}
		return race.run(ctx)
	})
}

// proxyRace is the same calls, made by each route.
type proxyRace struct {
	options
	routes  map[string]system.Route
	prompts *corpus.Prompts
	caller  *caller
	table   strings.Builder
}

func (r *proxyRace) run(ctx context.Context) error {
	fmt.Fprintf(&r.table, "%d calls of each size by each route, %d a second, half streamed, seed %d, %d cores (%s/%s).\n\n",
		r.proxyCalls, r.proxyRate, r.seed, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	r.table.WriteString("| | Direct | Bare proxy adds | Plimsoll adds | Plimsoll ÷ bare | Target |\n|---|--:|--:|--:|--:|---|\n")
	ours := r.routes[system.Plimsoll]
	// One call shows that the engine is up. Memory comes next, while the heap has no slack to hide it in.
	if _, err := r.caller.call(ctx, ours, r.newCall(smallPrompt, false)); err != nil {
		return err
	}
	if err := r.caller.checkRecords(ctx, ours); err != nil {
		return err
	}
	if err := r.measureOpenStreams(ctx); err != nil {
		return err
	}
	for _, size := range []int{smallPrompt, 200_000} {
		if err := r.measureLatency(ctx, size); err != nil {
			return err
		}
	}
	fmt.Printf("%s\nEach of the %d calls through Plimsoll was recorded once, with its body and the right tokens and cost.\n\n", &r.table, len(r.caller.made))
	return nil
}

func (r *proxyRace) newCall(size int, stream bool) chatCall {
	return chatCall{body: r.prompts.Request(chatModel, size, stream), stream: stream}
}

func (r *proxyRace) measureOpenStreams(ctx context.Context) error {
	added := map[string]float64{}
	for _, name := range []string{bare, system.Plimsoll} {
		log.Printf("%s: %d open streams", name, r.openStreams)
		tree, err := usage.NewTree(r.routes[name].PIDs())
		if err != nil {
			return err
		}
		before, err := tree.Memory()
		if err != nil {
			return err
		}
		var peak usage.Memory
		if err := alongside(ctx, func(ctx context.Context) (err error) {
			peak, err = tree.PeakMemory(ctx)
			return err
		}, func(ctx context.Context) error { return r.openStreamsBy(ctx, r.routes[name]) }); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		added[name] = (float64(peak.Resident) - float64(before.Resident)) / megabyte
	}
	r.addRow(fmt.Sprintf("%d open streams, peak RSS, MB", r.openStreams), 0, "", added, target{limit: 300})
	return r.caller.checkRecords(ctx, r.routes[system.Plimsoll])
}

func (r *proxyRace) openStreamsBy(ctx context.Context, route system.Route) error {
	r.caller.mostOpen = 0
	group, ctx := errgroup.WithContext(ctx)
	tick := time.Tick(outputTokens * openStreamPause / 4 / time.Duration(r.openStreams))
	for range r.openStreams {
		<-tick
		stream := r.newCall(smallPrompt, true)
		stream.pause = openStreamPause
		group.Go(func() error {
			_, err := r.caller.call(ctx, route, stream)
			return err
		})
	}
	if err := group.Wait(); err != nil || r.caller.mostOpen == r.openStreams {
		return err
	}
	return fmt.Errorf("only %d streams were open at once", r.caller.mostOpen)
}

// timing is how long a call took to its last byte.
type timing struct {
	took   time.Duration
	stream bool
}

// measureLatency gives the routes turns, in a random order. Were their calls mixed, the work of recording would slow
// all three alike, and so not count as added.
func (r *proxyRace) measureLatency(ctx context.Context, size int) error {
	log.Printf("timing calls of %d KB", size/1000)
	names, order := []string{direct, bare, system.Plimsoll}, rand.New(rand.NewPCG(r.seed, 0))
	timings, cpu := map[string][]timing{}, map[string]float64{}
	for left := r.proxyCalls; left > 0; left -= turnCalls {
		calls := make([]chatCall, warmUpCalls+min(left, turnCalls))
		for i := range calls {
			calls[i] = r.newCall(size, i%2 == 0)
		}
		order.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		for _, name := range names {
			turn, seconds, err := r.takeTurn(ctx, r.routes[name], calls)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			timings[name] = append(timings[name], turn[warmUpCalls:]...)
			cpu[name] += seconds * 1000 * float64(len(calls)-warmUpCalls) / float64(len(calls)*r.proxyCalls)
		}
	}
	for _, p := range []struct {
		rank int
		aim  float64
	}{{50, 0.45}, {99, 0.9}} {
		own, added := addedLatency(timings, p.rank)
		r.addRow(fmt.Sprintf("%d KB, p%d, ms", size/1000, p.rank), 2, fmt.Sprintf("%.2f", own), added, target{limit: 2, peer: bare}, target{limit: p.aim})
	}
	r.addRow(fmt.Sprintf("%d KB, CPU a call, ms", size/1000), 2, "", cpu)
	return r.caller.checkRecords(ctx, r.routes[system.Plimsoll])
}

// takeTurn makes one call at a time. It ends once they are stored, and returns the route's CPU until then.
func (r *proxyRace) takeTurn(ctx context.Context, route system.Route, calls []chatCall) (timings []timing, cpuSeconds float64, _ error) {
	tree, err := usage.NewTree(route.PIDs())
	if err != nil {
		return nil, 0, err
	}
	before, err := tree.CPUSeconds()
	if err != nil {
		return nil, 0, err
	}
	// Even gaps would keep step with the recorder's timer, so that its work always or never met the next call.
	gaps, due := rand.New(rand.NewPCG(r.seed, 1)), time.Now()
	for _, call := range calls {
		due = due.Add(time.Duration(gaps.ExpFloat64() * float64(time.Second) / float64(r.proxyRate)))
		time.Sleep(time.Until(due))
		took, err := r.caller.call(ctx, route, call)
		if err != nil {
			return nil, 0, err
		}
		timings = append(timings, timing{took, call.stream})
	}
	if route.Records() {
		if err := r.caller.awaitStored(ctx, route); err != nil {
			return nil, 0, err
		}
	}
	after, err := tree.CPUSeconds()
	return timings, after - before, err
}

// addedLatency returns a percentile of the direct calls, and how far above it each route's is, in milliseconds.
// Streams take longer than other calls, and the median of the two together would be anywhere between. So each
// call is first taken from the median of the direct calls of its kind.
func addedLatency(timings map[string][]timing, rank int) (own float64, added map[string]float64) {
	byKind := map[bool][]time.Duration{}
	for _, t := range timings[direct] {
		byKind[t.stream] = append(byKind[t.stream], t.took)
	}
	usual := map[bool]time.Duration{false: median(byKind[false]), true: median(byKind[true])}
	percentile := func(name string) float64 {
		var excess []time.Duration
		for _, t := range timings[name] {
			excess = append(excess, t.took-usual[t.stream]+(usual[false]+usual[true])/2)
		}
		slices.Sort(excess)
		return excess[len(excess)*rank/100].Seconds() * 1000
	}
	own = percentile(direct)
	return own, map[string]float64{bare: percentile(bare) - own, system.Plimsoll: percentile(system.Plimsoll) - own}
}

func (r *proxyRace) addRow(name string, decimals int, own string, added map[string]float64, targets ...target) {
	ours := added[system.Plimsoll]
	ratio, verdict := fmt.Sprintf("%.2f×", ours/added[bare]), verdicts(targets, added)
	if min(ours, added[bare]) <= 0 { // a ratio below zero would meet any target
		ratio, verdict = "", "lost in noise"
	}
	fmt.Fprintf(&r.table, "| %s | %s | %.*f | %.*f | %s | %s |\n", name, own, decimals, added[bare], decimals, ours, ratio, verdict)
}
