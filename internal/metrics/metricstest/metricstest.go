// Package metricstest puts samples into a metrics.Sink as intake would, and shows what reads find.
package metricstest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Sample is an event.Sample with all that its series has. Histogram, if set, takes the place of Value.
type Sample struct {
	Labels    labels.Labels
	Service   string
	Time      int64
	Value     float64
	Histogram *histogram.FloatHistogram
	Delta     uint32
}

// Frame is a request of a project.
type Frame struct {
	event.FrameWriter
	project   event.ProjectID
	described map[[2]uint64]bool
}

// NewFrame returns a frame of samples.
func NewFrame(project event.ProjectID, samples ...Sample) *Frame {
	f := &Frame{project: project, described: map[[2]uint64]bool{}}
	f.Reset(90)
	return f.Add(samples...)
}

// Next returns a frame that does not repeat the descriptions of series in f.
func (f *Frame) Next(samples ...Sample) *Frame {
	next := NewFrame(f.project)
	next.described = f.described
	return next.Add(samples...)
}

// Add appends samples, and describes their series if need be.
func (f *Frame) Add(samples ...Sample) *Frame {
	for _, s := range samples {
		series := event.Series{Hour: event.HourOf(s.Time)}
		s.Labels.Range(func(l labels.Label) { series.Labels = series.Labels.Append([]byte(l.Name), []byte(l.Value)) })
		series.ID = event.NewSeriesID(series.Labels, []byte(s.Service), nil)
		f.SetOrigin(&event.Origin{Service: []byte(s.Service)})
		if key := [2]uint64{series.ID.Hash, uint64(series.Hour)}; !f.described[key] {
			f.described[key] = true
			f.AppendSeries(&series)
		}
		sample := event.Sample{Series: series.ID, Time: s.Time, Value: s.Value, Delta: s.Delta}
		if s.Histogram == nil {
			f.AppendSample(&sample)
		} else {
			f.AppendHistogram(&event.HistogramSample{Sample: sample, Encoded: encode(s.Histogram)})
		}
	}
	return f
}

func encode(h *histogram.FloatHistogram) []byte {
	side := func(spans []histogram.Span, counts []float64) event.Buckets {
		buckets := event.Buckets{Counts: counts}
		for _, span := range spans {
			buckets.Spans = append(buckets.Spans, event.BucketSpan(span))
		}
		return buckets
	}
	return (&event.Histogram{
		ResetHint: uint8(h.CounterResetHint), Schema: h.Schema, Count: h.Count, Sum: h.Sum, ZeroThreshold: h.ZeroThreshold, ZeroCount: h.ZeroCount,
		Positive: side(h.PositiveSpans, h.PositiveBuckets), Negative: side(h.NegativeSpans, h.NegativeBuckets), Bounds: h.CustomValues,
	}).Append(nil)
}

// Batch returns a new batch of frames.
func Batch(frames ...*Frame) spool.Batch {
	batch := spool.Batch{ID: rand.Uint64()}
	for _, f := range frames {
		batch.Frames = append(batch.Frames, spool.ProjectFrame{Project: f.project, Payload: f.Bytes()})
	}
	return batch
}

// Load stores frames as one batch, all of which must be accepted.
func Load(t testing.TB, sink spool.Sink, frames ...*Frame) {
	t.Helper()
	if rejections, err := sink.Load(t.Context(), Batch(frames...)); err != nil || len(rejections) > 0 {
		t.Fatalf("loading set aside %d frames, with %v", len(rejections), err)
	}
}

// Select returns a line for each matching series, of its labels and then each sample as time=value.
// Like PromQL, it passes over those without samples, unless it is asked for series alone.
func Select(t testing.TB, from storage.Queryable, hints *storage.SelectHints, matchers ...*labels.Matcher) (lines []string) {
	t.Helper()
	querier, err := from.Querier(math.MinInt64, math.MaxInt64)
	if err != nil {
		t.Fatal(err)
	}
	var it chunkenc.Iterator
	set := querier.Select(t.Context(), true, hints, matchers...)
	for set.Next() {
		line := []byte(set.At().Labels().String())
		bare := len(line)
		it = set.At().Iterator(it)
		for kind := it.Next(); kind != chunkenc.ValNone; kind = it.Next() {
			if kind == chunkenc.ValFloat {
				time, value := it.At()
				line = fmt.Appendf(line, " %d=%s", time, Spell(value))
			} else {
				time, native := it.AtFloatHistogram(nil)
				line = fmt.Appendf(line, " %d=%s", time, native)
			}
		}
		if it.Err() != nil {
			t.Fatal(it.Err())
		}
		if len(line) > bare || hints != nil && hints.Func == "series" {
			lines = append(lines, string(line))
		}
	}
	if set.Err() != nil {
		t.Fatal(set.Err())
	}
	return lines
}

// Spell returns a value as Select shows it, which for a NaN is its bits.
func Spell(value float64) string {
	if math.IsNaN(value) {
		return fmt.Sprintf("NaN(%x)", math.Float64bits(value))
	}
	return fmt.Sprint(value)
}
