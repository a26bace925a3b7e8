package mcp

import (
	"errors"
	"maps"
	"slices"
	"time"
)

// A model learns nothing more from a longer series.
const maxTimes = 500

var errTooManyTimes = errors.New("there are too many points to show; use a larger step or a shorter range")

// timeline lays out series so that their times are spelled once. The zero value is ready.
type timeline struct {
	series []object
	points map[string]map[time.Time]any // by the series' JSON
	times  map[time.Time]bool
}

// add puts a value in the series that about describes.
func (t *timeline) add(about object, at time.Time, value any) {
	if t.points == nil {
		t.points, t.times = map[string]map[time.Time]any{}, map[time.Time]bool{}
	}
	key := encode(about)
	if t.points[key] == nil {
		t.series, t.points[key] = append(t.series, about), map[time.Time]any{}
	}
	t.points[key][at.UTC()], t.times[at.UTC()] = value, true
}

// addTo gives a reply its times, and as many series as fit. Each has a value or null for every time.
func (t *timeline) addTo(reply object) error {
	if len(t.times) > maxTimes {
		return errTooManyTimes
	}
	times := slices.SortedFunc(maps.Keys(t.times), time.Time.Compare)
	parts := []any{times}
	for _, about := range t.series {
		points, values := t.points[encode(about)], make([]any, len(times))
		for i, at := range times {
			values[i] = points[at]
		}
		series := maps.Clone(about)
		series["values"] = values
		parts = append(parts, series)
	}
	count := fitting(parts)
	if count < min(len(parts), 2) {
		return errTooManyTimes
	}
	if reply["times"], reply["series"] = times, parts[1:count]; count < len(parts) {
		reply["series_left_out"] = len(parts) - count
	}
	return nil
}
