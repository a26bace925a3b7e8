package intaketest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/event"
)

type seriesHour struct {
	id   event.SeriesID
	hour int64
}

// Metrics is what was spooled of them.
type Metrics struct {
	// Samples are as name{a="b"} 1.5 @MILLISECONDS, with "delta" after one that is, and [service/environment] if there is either.
	Samples []string
	// Deltas are those of Samples that are floats and deltas, as they were stored.
	Deltas []event.Sample
	// Metadata are as name type (unit) help.
	Metadata     []string
	Descriptions int
}

// Metrics returns what was spooled since it was last called. It fails the test on a sample whose series
// and hour no frame up to its own has described.
func (h *Harness) Metrics() (all Metrics) {
	h.t.Helper()
	for _, payload := range h.takeFrames(event.Metrics) {
		var frame event.MetricFrame
		if err := frame.Parse(payload); err != nil {
			h.t.Fatal(err)
		}
		for _, series := range frame.Series {
			origin := frame.Origins[series.Origin]
			if series.ID != event.NewSeriesID(series.Labels, origin.Service, origin.Environment) {
				h.t.Errorf("%s has another's id", h.labels(series.Labels))
			}
			h.series[seriesHour{series.ID, series.Hour}] = h.labels(series.Labels)
			all.Descriptions++
		}
		for _, sample := range frame.Samples {
			value := fmt.Sprint(sample.Value)
			if math.Float64bits(sample.Value) == event.StaleBits {
				value = "stale"
			}
			all.Samples = append(all.Samples, h.sample(&frame, &sample, value))
			if sample.Delta != 0 {
				all.Deltas = append(all.Deltas, sample)
			}
		}
		for _, sample := range frame.Histograms {
			var histogram event.Histogram
			if err := histogram.Decode(sample.Encoded); err != nil {
				h.t.Fatal(err)
			}
			all.Samples = append(all.Samples, h.sample(&frame, &sample.Sample, fmt.Sprint(histogram)))
		}
		for _, m := range frame.Metadata {
			all.Metadata = append(all.Metadata, fmt.Sprintf("%s %s (%s) %s", m.Name, m.Type, m.Unit, m.Help))
		}
	}
	return all
}

// WantSamples checks the Samples of Metrics, which it returns.
func (h *Harness) WantSamples(want ...string) Metrics {
	h.t.Helper()
	got := h.Metrics()
	if !slices.Equal(got.Samples, want) {
		h.t.Errorf("stored\n\t%.3000s\nwant\n\t%.3000s", strings.Join(got.Samples, "\n\t"), strings.Join(want, "\n\t"))
	}
	return got
}

func (h *Harness) labels(labels event.Labels) string {
	var (
		pairs    []string
		previous string
	)
	for name, value := range labels.All() {
		if string(name) <= previous || len(value) == 0 || !utf8.Valid(name) || !utf8.Valid(value) {
			h.t.Errorf("the labels %q are out of order, empty or not UTF-8", labels)
		}
		if previous = string(name); previous != event.NameLabel {
			pairs = append(pairs, fmt.Sprintf("%s=%q", name, value))
		}
	}
	return fmt.Sprintf("%s{%s}", labels.Get(event.NameLabel), strings.Join(pairs, ","))
}

func (h *Harness) sample(frame *event.MetricFrame, s *event.Sample, value string) string {
	labels, described := h.series[seriesHour{s.Series, event.HourOf(s.Time)}]
	if !described {
		h.t.Errorf("the series of the sample %s at %d is not described", value, s.Time)
	}
	text := fmt.Sprintf("%s %s @%d", labels, value, s.Time)
	if s.Delta != 0 {
		text += " delta"
	}
	if o := frame.Origins[s.Origin]; len(o.Service)+len(o.Environment) > 0 {
		text += fmt.Sprintf(" [%s/%s]", o.Service, o.Environment)
	}
	return text
}
