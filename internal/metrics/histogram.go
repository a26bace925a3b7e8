package metrics

import (
	"fmt"

	"github.com/prometheus/prometheus/model/histogram"

	"github.com/plimsoll/plimsoll/internal/event"
)

// histogramCodec turns stored histograms into Prometheus's, and keeps its memory from one to the next.
type histogramCodec struct{ stored event.Histogram }

func (c *histogramCodec) decode(encoded []byte, into *histogram.FloatHistogram) error {
	h := &c.stored
	// The bounds are shared by the copies of a FloatHistogram, so they are never written over.
	h.Positive.Counts, h.Negative.Counts, h.Bounds = into.PositiveBuckets, into.NegativeBuckets, nil
	if err := h.Decode(encoded); err != nil {
		*into = histogram.FloatHistogram{}
		return fmt.Errorf("read a stored histogram: %w", err)
	}
	*into = histogram.FloatHistogram{
		CounterResetHint: histogram.CounterResetHint(h.ResetHint),

		Schema: h.Schema, Count: h.Count, Sum: h.Sum, ZeroThreshold: h.ZeroThreshold, ZeroCount: h.ZeroCount, CustomValues: h.Bounds,
		PositiveSpans: appendSpans(into.PositiveSpans[:0], h.Positive.Spans), PositiveBuckets: h.Positive.Counts,
		NegativeSpans: appendSpans(into.NegativeSpans[:0], h.Negative.Spans), NegativeBuckets: h.Negative.Counts,
	}
	return nil
}

func appendSpans(dst []histogram.Span, spans []event.BucketSpan) []histogram.Span {
	for _, span := range spans {
		dst = append(dst, histogram.Span(span))
	}
	return dst
}

// resetHint returns the hint that Prometheus's own storage would give h after previous, which may be nil.
// The sender's compares with its own last sample, which need not be the last one here.
func resetHint(h, previous *histogram.FloatHistogram) histogram.CounterResetHint {
	switch h.CounterResetHint {
	case histogram.GaugeType:
		return histogram.GaugeType
	case histogram.CounterReset:
		return histogram.UnknownCounterReset
	}
	unhinted := *h
	unhinted.CounterResetHint = histogram.UnknownCounterReset
	if previous == nil || previous.CounterResetHint == histogram.GaugeType || unhinted.DetectReset(previous) {
		return histogram.UnknownCounterReset
	}
	return histogram.NotCounterReset
}
