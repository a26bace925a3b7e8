package intake

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// TooManySeries is the Reason of a point whose series would pass its project's cap.
const TooManySeries = "too_many_series"

const (
	// A project's labels are watched up to this number, about 20 MiB. Past it, only those of large metrics are.
	maxWatchedLabels = 1 << 16
	largeMetric      = 1000
)

// activeSeries counts a project's series against its cap, and knows where they come from.
type activeSeries struct {
	mu      sync.Mutex
	series  map[uint64]liveSeries // by the hash of the id
	metrics map[string]*activeMetric
	watched int // labels, of all metrics
	turned  period
}

type liveSeries struct {
	metric *activeMetric
	seen   period
}

type activeMetric struct {
	series int
	labels []*watchedLabel
}

// watchedLabel has the values of this hour and the last. Every active series is described in each.
type watchedLabel struct {
	name            string
	current, before sketch
}

// admit reports whether a series is active, or has room to become so.
func (a *activeSeries) admit(hash uint64, labels event.Labels, now period, limit int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	name := labels.Get(event.NameLabel)
	metric := a.metrics[string(name)]
	known, isActive := a.series[hash]
	if !isActive && len(a.series) >= limit {
		return false
	}
	if a.series == nil {
		a.series, a.metrics, a.turned = map[uint64]liveSeries{}, map[string]*activeMetric{}, now
	}
	if metric == nil {
		metric = &activeMetric{}
		a.metrics[string(name)] = metric
	}
	if !isActive {
		metric.series++
		known.metric = metric
	}
	a.series[hash] = liveSeries{known.metric, max(now, known.seen)}
	a.watchLocked(metric, labels)
	return true
}

func (a *activeSeries) watchLocked(metric *activeMetric, labels event.Labels) {
	for name, value := range labels.All() {
		i := slices.IndexFunc(metric.labels, func(l *watchedLabel) bool { return l.name == string(name) })
		if i < 0 {
			if string(name) == event.NameLabel || len(metric.labels) == MaxLabels || a.watched >= maxWatchedLabels && metric.series < largeMetric {
				continue
			}
			i, metric.labels = len(metric.labels), append(metric.labels, &watchedLabel{name: string(name)})
			a.watched++
		}
		metric.labels[i].current.add(uint64(FingerprintOf(value)))
	}
}

// touch reports whether a series is still active, and keeps it so.
func (a *activeSeries) touch(hash uint64, now period) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	known, isActive := a.series[hash]
	if isActive {
		a.series[hash] = liveSeries{known.metric, max(now, known.seen)}
	}
	return isActive
}

func (a *activeSeries) sweep(now period) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.series = without(a.series, func(_ uint64, known liveSeries) bool {
		idle := known.seen+activePeriods < now
		if idle {
			known.metric.series--
		}
		return idle
	})
	a.metrics = without(a.metrics, func(_ string, metric *activeMetric) bool { return metric.series == 0 })
	turns := now >= a.turned+period(time.Hour/periodLength)
	if a.watched = 0; turns {
		a.turned = now
	}
	for _, metric := range a.metrics {
		if turns {
			metric.labels = slices.DeleteFunc(metric.labels, func(l *watchedLabel) bool {
				l.before, l.current = l.current, sketch{}
				return l.before == sketch{}
			})
		}
		a.watched += len(metric.labels)
	}
}

// MetricCardinality is one metric's part in the active series.
type MetricCardinality struct {
	Name        string `json:"name"`
	Series      int    `json:"series"`
	Label       string `json:"label,omitempty" doc:"The label with the most values."`
	LabelValues int    `json:"label_values,omitempty" doc:"An estimate of its values in the last hour or two."`
}

// largest returns the number of active series, and the metrics that have most of them.
func (a *activeSeries) largest(most int) (series int, largest []MetricCardinality) {
	a.mu.Lock()
	defer a.mu.Unlock()
	largest = make([]MetricCardinality, 0, most+1)
	for name, metric := range a.metrics {
		found := MetricCardinality{Name: name, Series: metric.series}
		if place, _ := slices.BinarySearchFunc(largest, found, bySeries); place < most {
			largest = slices.Insert(largest, place, found)[:min(most, len(largest)+1)]
		}
	}
	for i := range largest {
		found := &largest[i]
		for _, l := range a.metrics[found.Name].labels {
			if values := min(l.current.with(&l.before).count(), found.Series); values > found.LabelValues {
				found.Label, found.LabelValues = l.name, values
			}
		}
	}
	return len(a.series), largest
}

func bySeries(a, b MetricCardinality) int {
	return cmp.Or(cmp.Compare(b.Series, a.Series), cmp.Compare(a.Name, b.Name))
}

// refusal blames the largest metric, which need not be the one that is refused.
func (a *activeSeries) refusal(refused []byte, limit int) *Refusal {
	detail := fmt.Sprintf("the project is at its limit of %d active series (active_series), so new series of %s are refused", limit, refused)
	if _, largest := a.largest(1); len(largest) > 0 {
		detail += fmt.Sprintf("; the metric %s has the most, %d", largest[0].Name, largest[0].Series)
		if largest[0].LabelValues > 1 {
			detail += fmt.Sprintf(", and its label %s has about %d values", largest[0].Label, largest[0].LabelValues)
		}
	}
	return invalid(TooManySeries, detail)
}

// sketch is a HyperLogLog, which counts distinct values to within about a tenth.
type sketch [1 << sketchBits]uint8

const sketchBits = 7

func (s *sketch) add(hash uint64) {
	register := &s[hash>>(64-sketchBits)]
	*register = max(*register, uint8(bits.TrailingZeros64(hash))+1)
}

func (s *sketch) with(other *sketch) *sketch {
	union := *s
	for i := range union {
		union[i] = max(union[i], other[i])
	}
	return &union
}

func (s *sketch) count() int {
	const registers, bias = float64(len(sketch{})), 0.715
	var sum, empty float64
	for _, rank := range s {
		if sum += math.Ldexp(1, -int(rank)); rank == 0 {
			empty++
		}
	}
	estimate := bias * registers * registers / sum
	if estimate <= 2.5*registers && empty > 0 {
		estimate = registers * math.Log(registers/empty)
	}
	return int(math.Round(estimate))
}
