package metrics_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/prometheus/storage"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/metrics"
	"github.com/plimsoll/plimsoll/internal/metrics/metricstest"
)

// selectCounting also returns how many queries ClickHouse was sent.
func (n *node) selectCounting(t *testing.T, first int64) (lines []string, queries int64) {
	reader := clickhouse.NewReader(n.Endpoint("reader"), clickhouse.ReadLimits{Timeout: time.Minute, MemoryBytes: 1 << 30, Threads: 1})
	defer reader.Close()
	lines = metricstest.Select(t, metrics.NewStore(reader, n.recent).Queryable(n.scope()), &storage.SelectHints{Start: first, End: math.MaxInt64})
	return lines, reader.Queries()
}

func recentSamplesNeedNoQuery(t *testing.T, n *node) {
	expect := func(first int64, want string, asks bool) {
		t.Helper()
		if got, queries := n.selectCounting(t, first); !slices.Equal(got, []string{`{__name__="x"} ` + want}) || queries > 0 != asks {
			t.Errorf("from %d, %d queries gave %q", first, queries, got)
		}
	}
	n.load(t, sample{Labels: named("x"), Time: 20 * hour, Value: 1})
	expect(19*hour, "72000000=1", false)
	n.restart(1 << 30)
	expect(19*hour, "72000000=1", true)
	n.load(t, sample{Labels: named("x"), Time: 22 * hour, Value: 2})
	expect(19*hour, "72000000=1 79200000=2", true)
	expect(21*hour, "79200000=2", false)
}

func floodEvictsOnlyItsOwn(t *testing.T, n *node) {
	n.restart(64 << 10)
	n.load(t, sample{Labels: named("x"), Time: 20 * hour})
	flooder := *n
	flooder.project = newNode(n.Server, 0).project
	var flood []sample
	for i := range 20_000 {
		flood = append(flood, sample{Labels: named("x"), Time: int64(21*hour + i*500), Value: math.Sqrt(float64(i))})
	}
	flooder.load(t, flood...)
	if got, queries := n.selectCounting(t, 19*hour); len(got) != 1 || queries > 0 {
		t.Errorf("the quiet project needed %d queries for %q", queries, got)
	}
	if got, queries := flooder.selectCounting(t, 19*hour); strings.Count(got[0], " ") != len(flood) || queries == 0 {
		t.Errorf("the whole flood was %d samples, with %d queries", strings.Count(got[0], " "), queries)
	}
	if _, queries := flooder.selectCounting(t, flood[19_000].Time); queries > 0 {
		t.Error("the end of the flood is not in memory")
	}
}

// Samples come late, twice and without their descriptions, to nodes that restart, refill and run out of memory.
func anyHistoryReadsAsAList(t *testing.T, n *node) {
	random := rand.New(rand.NewPCG(9, 9))
	frame, clock := metricstest.NewFrame(n.project), int64(22*hour)
	model := map[string]map[int64]float64{}
	for step := range 24 {
		if step%6 == 0 {
			n.restart([]int{1 << 30, 6000, 500, 9000}[step/6])
		}
		frame = frame.Next()
		for range 300 {
			clock += random.Int64N(3000)
			s := sample{Labels: named(fmt.Sprint("m", random.IntN(2)), "pod", fmt.Sprint(step/5+random.IntN(3))), Time: clock, Value: float64(random.IntN(1000)) / 8}
			if random.IntN(4) == 0 {
				s.Time = (clock - random.Int64N(40*minute)) / minute * minute
			}
			frame.Add(s)
			key := s.Labels.String()
			if model[key] == nil {
				model[key] = map[int64]float64{}
			}
			model[key][s.Time] = max(model[key][s.Time], s.Value)
		}
		refilled := make(chan error, 1)
		go func() { refilled <- n.refiller().Once(t.Context()) }()
		metricstest.Load(t, n.sink, frame)
		first := clock - random.Int64N([]int64{5 * minute, 2 * hour}[step%2])
		last := first + random.Int64N(2*hour)
		var want []string
		for _, key := range slices.Sorted(maps.Keys(model)) {
			line := key
			for _, time := range slices.Sorted(maps.Keys(model[key])) {
				if time >= first && time <= last {
					line += fmt.Sprintf(" %d=%v", time, model[key][time])
				}
			}
			if line != key {
				want = append(want, line)
			}
		}
		n.expect(t, n.scope(), &storage.SelectHints{Start: first, End: last}, want...)
		if err := <-refilled; err != nil {
			t.Fatal(err)
		}
		n.expect(t, n.scope(), &storage.SelectHints{Start: first, End: last}, want...)
	}
}

// It tells most with -race.
func readingWhileLoading(t *testing.T, n *node) {
	n.restart(2000)
	const batches, each = 10, 70
	whole, frames := `{__name__="x"}`, make([]*metricstest.Frame, batches)
	for i := range batches * each {
		if i%each == 0 {
			frames[i/each] = metricstest.NewFrame(n.project)
		}
		s := sample{Labels: named("x"), Time: int64(20*hour + i*15_000), Value: math.Sqrt(float64(i))}
		frames[i/each].Add(s)
		whole += fmt.Sprintf(" %d=%v", s.Time, s.Value)
	}
	loaded := make(chan error)
	for i, frame := range frames {
		go func() {
			_, err := n.sink.Load(t.Context(), metricstest.Batch(frame))
			loaded <- err
		}()
		got := strings.Join(metricstest.Select(t, n.ways(n.scope().Since(time.UnixMilli(20 * hour)))["with memory"], nil), "")
		if err := <-loaded; err != nil || !strings.HasPrefix(whole, got) || strings.Count(got, " ") < i*each {
			t.Fatalf("during batch %d, which ended with %v, a read gave %s", i, err, got)
		}
	}
}
