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
		Schema: h.Schema, Count: h.Count, Sum: h.Sum, ZeroThreshold: h.ZeroThreshold, ZeroCount: h.ZeroCount, CustomValues: h.Bounds,
		PositiveSpans: appendSpans(into.PositiveSpans[:0], h.Positive.Spans), PositiveBuckets: h.Positive.Counts,
		NegativeSpans: appendSpans(into.NegativeSpans[:0], h.Negative.Spans), NegativeBuckets: h.Negative.Counts,
	}
	// A sender's other hints compare with its own last sample, which may not be the last here. PromQL finds resets by itself.
	if hint := histogram.CounterResetHint(h.ResetHint); hint == histogram.GaugeType {
		into.CounterResetHint = hint
	}
	return nil
}

func appendSpans(dst []histogram.Span, spans []event.BucketSpan) []histogram.Span {
	for _, span := range spans {
		dst = append(dst, histogram.Span(span))
	}
	return dst
}
