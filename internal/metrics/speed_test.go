package metrics

import (
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/metrics/metricstest"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// scrapes returns a frame for each, of counters.
func scrapes(series, count int) []spool.ProjectFrame {
	frames, last := make([]*metricstest.Frame, count), metricstest.NewFrame(1)
	for scrape := range frames {
		last = last.Next()
		for i := range series {
			counter := labels.FromStrings(event.NameLabel, "requests_total", "instance", strconv.Itoa(i/50), "route", strconv.Itoa(i%50))
			last.Add(metricstest.Sample{Labels: counter, Time: int64(1000 + scrape*15_000), Value: float64(scrape * i)})
		}
		frames[scrape] = last
	}
	return metricstest.Batch(frames...).Frames
}

func TestABatchAllocatesNothingForEachSample(t *testing.T) {
	frames, b, columns := scrapes(1000, 10), new(batch), newSampleColumns()
	if allocations := testing.AllocsPerRun(3, func() { b.parse(frames); columns.fill(b, b.runs) }); allocations > 20 {
		t.Errorf("%d samples took %v allocations", len(b.points), allocations)
	}
}

func BenchmarkArrange(b *testing.B) {
	frames, arranged, columns := scrapes(100_000, 10), new(batch), newSampleColumns()
	for b.Loop() {
		arranged.parse(frames)
		columns.fill(arranged, arranged.runs)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(arranged.points)), "ns/sample")
}

func BenchmarkReadRecent(b *testing.B) {
	arranged, recent := new(batch), NewRecent(1<<30, func() time.Time { return time.Unix(0, 0) })
	arranged.parse(scrapes(2000, 240))
	recent.admit(1, -1)
	recent.add(arranged)
	from, samples := NewStore(nil, recent).Queryable(query.NewScope(1, nil, math.MaxInt64, time.Now())), 0
	for b.Loop() {
		querier, _ := from.Querier(0, math.MaxInt64)
		var it chunkenc.Iterator
		for set := querier.Select(b.Context(), false, nil); set.Next(); {
			for it = set.At().Iterator(it); it.Next() != chunkenc.ValNone; samples++ {
				it.At()
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(samples), "ns/sample")
}
