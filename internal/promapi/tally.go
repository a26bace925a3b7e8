package promapi

import (
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// histogramSchema cuts each doubling of duration into 32 buckets, about two of the rollups' to each.
const histogramSchema = 5

// A tally's counters are a histogram's buckets, by their index, and these.
const (
	totalCounter = math.MinInt + iota
	countCounter
	zeroCounter
)

// tally is a derived series while it is being read: what each of its counters has gained in each cell of a grid.
type tally struct {
	labels   labels.Labels
	counters map[int][]float64
}

// counterOfBucket has, for each of the rollups' buckets, the counter in which its middle lies.
var counterOfBucket = sync.OnceValue(func() []int {
	counters := []int{zeroCounter}
	for bucket := 1; schema.BucketStart(bucket) <= math.MaxUint64; bucket++ {
		seconds := (schema.BucketStart(bucket) + schema.BucketStart(bucket+1)) / 2 / 1e9
		counters = append(counters, int(math.Ceil(math.Log2(seconds)*(1<<histogramSchema))))
	}
	return counters
})

func (t *tally) floats(g grid) promql.Series {
	points := make([]promql.FPoint, len(g.instants))
	for i, value := range g.accumulate(t.counters[totalCounter]) {
		points[i] = promql.FPoint{T: g.instants[i], F: value}
	}
	return promql.Series{Metric: t.labels, Floats: points}
}

func (t *tally) histograms(g grid) promql.Series {
	counters := slices.Sorted(maps.Keys(t.counters))
	firstBucket, _ := slices.BinarySearch(counters, zeroCounter+1)
	spans := spansOf(counters[firstBucket:])
	points := make([]promql.HPoint, len(g.instants))
	for i, instant := range g.instants {
		points[i] = promql.HPoint{T: instant, H: &histogram.FloatHistogram{
			CounterResetHint: histogram.NotCounterReset, Schema: histogramSchema,
			PositiveSpans: spans, PositiveBuckets: make([]float64, len(counters)-firstBucket),
		}}
	}
	for place, counter := range counters {
		for i, value := range g.accumulate(t.counters[counter]) {
			switch h := points[i].H; counter {
			case totalCounter:
				h.Sum = value
			case countCounter:
				h.Count = value
			case zeroCounter:
				h.ZeroCount = value
			default:
				h.PositiveBuckets[place-firstBucket] = value
			}
		}
	}
	return promql.Series{Metric: t.labels, Histograms: points}
}

// spansOf gives the runs among the indexes of buckets, which are in order.
func spansOf(indexes []int) (spans []histogram.Span) {
	next := 0
	for i, index := range indexes {
		if i == 0 || index != next {
			spans = append(spans, histogram.Span{Offset: int32(index - next)})
		}
		spans[len(spans)-1].Length++
		next = index + 1
	}
	return spans
}
