package metrics_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/storage"

	"github.com/plimsoll/plimsoll/internal/metrics"
	"github.com/plimsoll/plimsoll/internal/metrics/metricstest"
	"github.com/plimsoll/plimsoll/internal/query"
)

func (n *node) refiller() *metrics.Refiller { return metrics.NewRefiller(n.sink, n.Reader) }

func (n *node) refill(t *testing.T) {
	t.Helper()
	if err := n.refiller().Once(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// expectAsStored compares what is read from a time on with ClickHouse's answer, which must not be empty.
func (n *node) expectAsStored(t *testing.T, scope query.Scope, first int64) {
	t.Helper()
	hints := &storage.SelectHints{Start: first, End: math.MaxInt64}
	want := metricstest.Select(t, n.ways(scope)["without memory"], hints)
	if got := metricstest.Select(t, n.ways(scope)["with memory"], hints); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("from %d:\n got %q\nwant %q", first, got, want)
	}
}

func (n *node) inMemory(t *testing.T, first int64) bool {
	_, queries := n.selectCounting(t, first)
	return queries == 0
}

func refillBringsBackEveryKind(t *testing.T, n *node) {
	for _, part := range []int64{1, 0, 1} { // out of order, and twice
		frame := metricstest.NewFrame(n.project)
		for i := part; i < 400; i += 2 {
			at, count := 90*minute+i*10_000, float64(i)
			native := &histogram.FloatHistogram{Count: count, ZeroCount: count}
			frame.Add(sample{Labels: named("gauge", "A", "1", "z", "2"), Service: "cart", Time: at, Value: math.Sqrt(count)},
				sample{Labels: named("delta"), Service: "mail", Time: at, Value: count, Delta: 7},
				sample{Labels: named("native"), Time: at, Histogram: native},
				sample{Labels: named("native_delta"), Time: at, Histogram: native, Delta: 7})
		}
		metricstest.Load(t, n.sink, frame)
	}
	n.restart(1 << 30)
	n.refill(t)
	if _, queries := n.selectCounting(t, 80*minute); queries <= 1 {
		t.Error("a project was refilled that nobody had used")
	}
	ended, end := context.WithCancel(t.Context())
	end()
	if err := n.refiller().Once(ended); err == nil {
		t.Error("a failed read was not reported")
	}
	n.expectAsStored(t, n.scope(), 0)
	n.refill(t)
	for _, scope := range []query.Scope{n.scope(), n.scope("cart"), n.scope("mail")} {
		n.expectAsStored(t, scope, 80*minute)
		n.expectAsStored(t, scope, 2*hour)
	}
	if got, queries := n.selectCounting(t, 80*minute); len(got) != 4 || queries > 1 { // which adds up the earlier deltas
		t.Errorf("%d queries gave %d series", queries, len(got))
	}
}

// Frames that the spool kept over a restart do not describe their series again.
func arrivalsDuringRefillAreKept(t *testing.T, n *node) {
	at := func(name string, minutes int64) sample {
		return sample{Labels: named(name), Time: 2*hour + minutes*minute, Value: float64(minutes)}
	}
	for _, c := range []struct {
		name     string
		step     int
		arrivals []sample
		inMemory bool
	}{
		{"later, of a series not yet read", 0, []sample{at("x", 51)}, true},
		{"late, of a series not yet read", 0, []sample{at("x", 49)}, true},
		{"late, in and around the step", 1, []sample{at("x", 49), at("x", 30), at("x", 2), at("x", 25)}, true},
		{"of a new series", 1, []sample{at("new", 30), at("new", 55)}, true},
		{"of a series that only a later step finds", 1, []sample{at("old", 40)}, false},
	} {
		n := newNode(n.Server, 1<<30)
		before := metricstest.NewFrame(n.project, at("old", 0), at("x", 1), at("x", 25), at("x", 50))
		metricstest.Load(t, n.sink, before)
		n.restart(1 << 30)
		for step := range 2 {
			err := n.refiller().StepAround(t.Context(), n.project, func() {
				if step == c.step {
					metricstest.Load(t, n.sink, before.Next(c.arrivals...))
				}
			})
			if err != nil {
				t.Fatal(c.name, err)
			}
			n.expectAsStored(t, n.scope(), 0)
		}
		n.refill(t)
		n.expectAsStored(t, n.scope(), 0)
		if n.inMemory(t, 90*minute) != c.inMemory {
			t.Errorf("%s: all in memory is %v", c.name, !c.inMemory)
		}
	}
}

func refillSharesTheMemory(t *testing.T, n *node) {
	second := *n
	second.project = newNode(n.Server, 0).project
	var many []sample
	for i := range 20_000 { // of about 15 KB a step
		many = append(many, sample{Labels: named("x"), Time: int64(21*hour + i*500), Value: math.Sqrt(float64(i))})
	}
	n.load(t, many...)
	second.load(t, many...)
	n.restart(64 << 10)
	second.recent, second.sink = n.recent, n.sink
	for _, each := range []*node{n, &second} { // the first has filled the memory when the second is wanted
		each.expectAsStored(t, each.scope(), 0)
		each.refill(t)
	}
	for _, each := range []*node{n, &second} {
		each.expectAsStored(t, each.scope(), 0)
		if newest, older := each.inMemory(t, many[19_000].Time), each.inMemory(t, many[12_000].Time); !newest || older {
			t.Errorf("the newest samples are in memory: %v, and older ones: %v", newest, older)
		}
	}
}
