package promapi

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/storage"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// seriesOverhead is the room that a series' labels take, in samples.
const seriesOverhead = 32

// deriver works out the derived series of one request, one selector at a time.
type deriver struct {
	config Config
	lock   schema.Lock
	now    time.Time
	usages map[*labels.Matcher]usage
	made   int // samples so far
}

// scopeOf returns the events from which a metric can be derived. Before hourly, only their rollups by the hour are left.
func (d *deriver) scopeOf(metric *derived) (scope query.Scope, hourly int64) {
	project, _ := d.config.Project(d.lock.Project) // one that is gone keeps nothing
	kept := project.Retention.Of(metric.table.Signal)
	if metric.table == schema.SpanRollups {
		kept, hourly = project.Retention.OfRollups(), d.now.Add(-project.Retention.Of(event.Spans)).UnixMilli()
	}
	return query.NewScope(d.lock.Project, d.lock.Services, kept, d.now), hourly
}

// series returns the derived series that matchers select, in order. Their values count from origin.
func (d *deriver) series(ctx context.Context, origin int64, hints *storage.SelectHints, matchers []*labels.Matcher) ([]storage.Series, error) {
	name := naming(matchers)
	metric, use := derivedByName[name.Value], d.usages[name]
	scope, hourly := d.scopeOf(metric)
	earliest, latest := scope.From().UnixMilli()+1, d.now.UnixMilli()
	instants := []int64{max(hints.Start, earliest), min(hints.End, latest)}
	if hints.Func != labelsOnly {
		instants = use.instants(hints, origin, earliest, latest)
	} else if metric.Type == histogramType {
		metric = derivedByName["plimsoll:spans_total"] // which has the same series, and is far smaller
	}
	if len(instants) == 0 || hints.Start > latest || hints.End < earliest {
		return nil, nil
	}
	g := newGrid(instants, hourly)
	keys := slices.DeleteFunc(metric.labelNames(), func(label string) bool { return !use.needs(label, matchers) })
	tallies, err := d.read(ctx, metric, scope.Since(g.from()).Before(g.to()), keys, g, matchers)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(tallies, func(a, b *tally) int { return labels.Compare(a.labels, b.labels) })
	all := make([]storage.Series, len(tallies))
	for i, t := range tallies {
		if metric.Type == histogramType {
			all[i] = promql.NewStorageSeries(t.histograms(g))
		} else {
			all[i] = promql.NewStorageSeries(t.floats(g))
		}
		t.counters = nil
	}
	return all, nil
}

func (d *deriver) read(ctx context.Context, metric *derived, scope query.Scope, keys []string, g grid, matchers []*labels.Matcher) (all []*tally, err error) {
	add := func(t *tally, counter, cell int, amount float64) {
		counted := t.counters[counter]
		if counted == nil {
			if d.made += max(g.cells(), len(g.instants)); d.made > maxSamples {
				return // and the row is the last
			}
			counted = make([]float64, g.cells())
			t.counters[counter] = counted
		}
		counted[cell] += amount
	}
	tallies := map[string]*tally{} // nil for the series that are not selected
	var identity []byte
	b := query.NewBuilder(metric.table, scope, nil)
	statement := b.Statement("promql", metric.sql(b, scope, metric.search(matchers), keys, g))
	if metric.table != schema.SpanRollups {
		ctx = explore.Weigh(ctx, scope)
	}
	err = d.config.Reader.Read(ctx, scope.Lock(), statement, func(row clickhouse.Row) error {
		identity = identity[:0]
		for i := range keys {
			identity = append(binary.AppendUvarint(identity, uint64(len(row.Text(i)))), row.Text(i)...)
		}
		t, known := tallies[string(identity)]
		if !known {
			if t = newTally(row, keys, matchers); t != nil {
				all = append(all, t)
			}
			tallies[string(identity)], d.made = t, d.made+seriesOverhead
		}
		if t == nil {
			return d.checkRoom()
		}
		row = row.From(len(keys))
		cell := g.cellOf(row.Int(0))
		add(t, totalCounter, cell, row.Float(1))
		if metric.Type == histogramType {
			counts := clickhouse.Array[int64](row, 3)
			var count int64
			for i, bucket := range clickhouse.Array[uint16](row, 2) {
				add(t, counterOfBucket()[bucket], cell, float64(counts[i]))
				count += counts[i]
			}
			add(t, countCounter, cell, float64(count))
		}
		return d.checkRoom()
	})
	return all, err
}

func (d *deriver) checkRoom() error {
	if d.made > maxSamples {
		return errTooManySamples
	}
	return nil
}

// newTally returns nil unless matchers select the row's series.
func newTally(row clickhouse.Row, keys []string, matchers []*labels.Matcher) *tally {
	builder := labels.NewBuilder(labels.FromStrings(event.NameLabel, naming(matchers).Value))
	for i, key := range keys {
		builder.Set(key, string(row.Text(i)))
	}
	set := builder.Labels()
	if !labels.Selector(matchers).Matches(set) {
		return nil
	}
	return &tally{set, map[int][]float64{}}
}
