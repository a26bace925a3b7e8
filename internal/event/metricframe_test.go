package event

import (
	"bytes"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

func TestAMetricFrameComesBackAndAnyCutOfItIsSafe(t *testing.T) {
	labels := Labels(nil).Append([]byte(NameLabel), []byte("up")).Append([]byte("job"), []byte("shop"))
	id := NewSeriesID(labels, []byte("shop"), nil)
	want := MetricFrame{
		RetentionDays: 90,
		Origins:       []Origin{{[]byte("shop"), []byte{}, []byte{}, []byte{}}},
		Series:        []Series{{ID: id, Hour: HourMillis, Labels: labels}},
		Samples:       []Sample{{Series: id, Time: HourMillis + 1, Value: -1.5}, {Series: id, Time: HourMillis + 2, Value: 2, Delta: 7}},
		Histograms:    []HistogramSample{{Sample{Series: id, Time: HourMillis + 3, Delta: 9}, []byte("encoded")}},
		Metadata:      []Metadata{{[]byte("up"), []byte("gauge"), []byte{}, []byte("Whether it is.")}},
	}
	var w FrameWriter
	w.Reset(90)
	w.AppendMetadata(&want.Metadata[0])
	w.SetOrigin(&want.Origins[0])
	w.AppendSeries(&want.Series[0])
	w.AppendSample(&want.Samples[0])
	w.AppendHistogram(&want.Histograms[0])
	w.AppendSample(&want.Samples[1])
	var got MetricFrame
	if err := got.Parse(w.Bytes()); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v and %v, want %+v", got, err, want)
	}
	for end := range w.Bytes() {
		if got.Parse(w.Bytes()[:end]) == nil && len(got.Samples) == len(want.Samples) {
			t.Errorf("the first %d bytes pass for all", end)
		}
	}
}

// Ids are stored, so they may never change.
func TestSeriesIDsStay(t *testing.T) {
	labels := Labels(nil).Append([]byte(NameLabel), []byte("up"))
	if got, want := NewSeriesID(labels, []byte("shop"), []byte("prod")), (SeriesID{Hash: 0xc26e23ee32563c62, Metric: 0x4394ee70, Target: 0xa200}); got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestAHistogramKeepsEveryBit(t *testing.T) {
	number := rapid.OneOf(
		rapid.Map(rapid.Uint64(), math.Float64frombits),
		rapid.Map(rapid.Uint64(), func(n uint64) float64 { return float64(n) }),
		rapid.SampledFrom([]float64{math.Copysign(0, -1), math.Inf(1), math.Float64frombits(StaleBits)}),
	)
	rapid.Check(t, func(t *rapid.T) {
		sent := Histogram{
			Schema: rapid.Int32().Draw(t, "schema"), Sum: number.Draw(t, "sum"), Bounds: rapid.SliceOf(number).Draw(t, "bounds"),
			Negative: Buckets{rapid.SliceOfN(rapid.Make[BucketSpan](), 1, 4).Draw(t, "spans"), rapid.SliceOf(number).Draw(t, "counts")},
		}
		var got Histogram
		if err := got.Decode(sent.Append(nil)); err != nil || !bytes.Equal(got.Append(nil), sent.Append(nil)) ||
			math.Float64bits(got.Sum) != math.Float64bits(sent.Sum) || got.Schema != sent.Schema || !reflect.DeepEqual(got.Negative.Spans, sent.Negative.Spans) {
			t.Fatalf("got %v and %v", got, err)
		}
	})
}
