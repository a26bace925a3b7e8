package metrics

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/storage"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/query"
)

// total is the sum of a series' deltas.
type total struct {
	float     float64
	histogram *histogram.FloatHistogram
}

// addFloat returns the value to show. A delta that is not finite spoils its own point only.
func (t *total) addFloat(delta float64) float64 {
	if math.IsNaN(delta) || math.IsInf(delta, 0) {
		return delta
	}
	t.float += delta
	return t.float
}

// addHistogram does not retain delta. One that cannot be added, being of another kind, starts the total afresh.
func (t *total) addHistogram(delta *histogram.FloatHistogram) {
	if t.histogram != nil {
		if _, _, _, err := t.histogram.Add(delta); err == nil {
			return
		}
	}
	t.histogram = delta.Copy()
}

// plus returns a new total. Either may be nil.
func (t *total) plus(other *total) *total {
	sum := new(total)
	for _, part := range [...]*total{t, other} {
		if part == nil {
			continue
		}
		if sum.float += part.float; part.histogram != nil {
			sum.addHistogram(part.histogram)
		}
	}
	return sum
}

// needsLevel reports whether a function's result changes when a constant is added to its series.
func needsLevel(function string) bool {
	return !slices.Contains([]string{
		"rate", "increase", "irate", "delta", "idelta", "deriv", "changes", "resets",
		"absent", "absent_over_time", "present_over_time", "count", "count_over_time", "group", "timestamp",
	}, function)
}

// addEarlier gives those of found that have deltas as much of their total before asked as the selection needs.
func (q *querier) addEarlier(ctx context.Context, asked selection, hints *storage.SelectHints, found []series) error {
	earlier := period{periodOf(q.scope).first, asked.first - 1}
	switch {
	case needsLevel(hints.Func):
		return q.sumStored(ctx, q.during(earlier), found)
	case hints.Func != "rate" && hints.Func != "increase":
		return nil
	}
	// These do not extrapolate a counter to below zero, so a total that began with their first range would come out short.
	leading, err := q.find(ctx, selection{period: earlier.within(period{asked.first - hints.Range, asked.first}), matchers: asked.matchers, withSamples: true})
	var it iterator
	for _, s := range leading {
		if i, selected := slices.BinarySearchFunc(found, s, compareSeries); selected && s.deltas {
			found[i].before, found[i].deltas = it.sum(&s).plus(found[i].before), true
		}
	}
	return cmp.Or(err, it.err)
}

// sumStored gives those of found that have deltas the total of the ones in earlier.
func (s *Store) sumStored(ctx context.Context, earlier query.Scope, found []series) error {
	var wanted []series
	totals := map[uint64]*total{}
	for i := range found {
		if f := &found[i]; f.deltas && totals[f.id.Hash] == nil {
			f.before = new(total)
			wanted, totals[f.id.Hash] = append(wanted, *f), f.before
		}
	}
	if len(wanted) == 0 || periodOf(earlier).empty() {
		return nil
	}
	// FINAL leaves out the copies of resent samples. Floats are added up there, and each distinct histogram comes as a row.
	statement := samplesOf(earlier, wanted, "totals", func(_ *query.Builder, where string) string {
		if s.reader.Sharded() { // which may each have a copy
			return `SELECT series, sumIf(reinterpretAsFloat64(kept) AS number, isFinite(number)), native, count()
FROM (SELECT series, max(bits) AS kept, argMax(histogram, bits) AS native ` + where + ` AND delta != 0 GROUP BY series, minute, millisecond, delta) GROUP BY series, native`
		}
		return "SELECT series, sumIf(value, isFinite(value)), histogram, count() " + where + " AND delta != 0 GROUP BY series, histogram SETTINGS final = 1"
	})
	var (
		codec histogramCodec
		delta histogram.FloatHistogram
	)
	return s.reader.Read(ctx, earlier.Lock(), statement, func(row clickhouse.Row) error {
		sum := totals[uint64(row.Int(0))]
		if len(row.Text(2)) == 0 {
			sum.float = row.Float(1)
			return nil
		}
		if err := codec.decode(row.Text(2), &delta); err != nil {
			return err
		}
		sum.addHistogram(delta.Mul(float64(row.Int(3))))
		return nil
	})
}
