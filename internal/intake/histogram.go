package intake

import (
	"fmt"
	"math"

	"github.com/prometheus/prometheus/model/histogram"

	"github.com/plimsoll/plimsoll/internal/event"
)

// ErrTooManyBuckets refuses a histogram or a summary.
var ErrTooManyBuckets = invalid("too_many_buckets", fmt.Sprintf(
	"more than %d buckets or quantiles, or %d buckets of a native histogram", MaxBuckets, MaxNativeBuckets))

// AddHistogram is AddSample for a native histogram, which takes the place of p.Value. It may change h.
func (b *Batch) AddHistogram(p *Point, h *histogram.FloatHistogram) *Refusal {
	if math.Float64bits(h.Sum) == event.StaleBits {
		p.Value = h.Sum
		return b.AddSample(p)
	}
	if refusal := checkHistogram(h); refusal != nil {
		return refusal
	}
	sample := event.HistogramSample{Sample: event.Sample{Time: p.Time, Delta: p.Delta}}
	if refusal := b.resolve(p, &sample.Series); refusal != nil {
		return refusal
	}
	const emptyBucketsWorthASpan = 2
	h.Compact(emptyBucketsWorthASpan)
	stored := event.Histogram{
		ResetHint: uint8(h.CounterResetHint), Schema: h.Schema, Count: h.Count, Sum: h.Sum,
		ZeroThreshold: h.ZeroThreshold, ZeroCount: h.ZeroCount, Bounds: h.CustomValues,
		Positive: bucketsOf(h.PositiveSpans, h.PositiveBuckets), Negative: bucketsOf(h.NegativeSpans, h.NegativeBuckets),
	}
	b.cleaner.scratch = stored.Append(b.cleaner.scratch[:0])
	sample.Encoded = b.cleaner.scratch
	b.frame.AppendHistogram(&sample)
	if baseline := b.baselineOf(p); baseline != nil {
		_ = b.AddHistogram(baseline, &histogram.FloatHistogram{Schema: h.Schema, ZeroThreshold: h.ZeroThreshold}) // the delta stands without it
	}
	return nil
}

// checkHistogram also merges buckets that are finer than PromQL reads.
func checkHistogram(h *histogram.FloatHistogram) *Refusal {
	switch {
	case max(len(h.PositiveBuckets)+len(h.NegativeBuckets), len(h.PositiveSpans)+len(h.NegativeSpans), len(h.CustomValues)) > MaxNativeBuckets:
		return ErrTooManyBuckets
	case h.CounterResetHint > histogram.GaugeType:
		return Malformed("the histogram's reset hint is unknown")
	case !(h.ZeroThreshold >= 0):
		return Malformed("the histogram's zero threshold is negative or not a number")
	case overflows(h.PositiveSpans) || overflows(h.NegativeSpans):
		return Malformed("the histogram has buckets beyond any number")
	}
	var err error
	if h.Schema > histogram.ExponentialSchemaMax && h.Schema <= histogram.ExponentialSchemaMaxReserved {
		err = h.ReduceResolution(histogram.ExponentialSchemaMax)
	}
	if err == nil {
		err = h.Validate()
	}
	if err != nil {
		return Malformed("the histogram is invalid: " + err.Error())
	}
	return nil
}

func overflows(spans []histogram.Span) bool {
	var index int64
	for _, span := range spans {
		if index += int64(span.Offset) + int64(span.Length); index >= math.MaxInt32 || span.Offset == math.MinInt32 {
			return true
		}
	}
	return false
}

func bucketsOf(spans []histogram.Span, counts []float64) event.Buckets {
	buckets := event.Buckets{Spans: make([]event.BucketSpan, len(spans)), Counts: counts}
	for i, span := range spans {
		buckets.Spans[i] = event.BucketSpan(span)
	}
	return buckets
}
