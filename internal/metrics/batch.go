package metrics

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// batch is the items of some frames, each kind in its table's order. It borrows their bytes, and keeps its memory.
type batch struct {
	descriptions []description
	metadata     []family
	runs         []run
	points       []point // those of each run together, by time
	histograms   [][]byte

	frame     event.MetricFrame
	histogram event.Histogram
	runOf     []int32 // for each sample, in order of arrival
	indexes   map[runKey]int32
	unsorted  []run
	order     []rank
}

// place is where a series' rows of one hour belong.
type place struct {
	id      event.SeriesID
	hour    int64
	project event.ProjectID
	class   uint16
}

// partition is the key of the place's partition, in order.
func (p *place) partition() uint64 { return uint64(p.hour/day.Milliseconds())<<16 | uint64(p.class) }

// run is the samples of one place.
type run struct {
	place
	service    []byte
	start, end int32 // in the batch's points
}

// runKey has no padding, so that it is hashed in one piece.
type runKey struct {
	hash, hourAndClass, project uint64
}

// rank is a run's position in the table.
type rank struct {
	partitionAndProject, metricHourAndTarget, hash uint64
	run                                            int32
}

type description struct {
	place
	labels               event.Labels
	service, environment []byte
}

type family struct {
	event.Metadata
	project event.ProjectID
	class   uint16
}

// parse returns the frames that it cannot read. They are kept, since another build may read them.
func (b *batch) parse(frames []spool.ProjectFrame) (readable []spool.ProjectFrame, unreadable []spool.Rejection) {
	b.descriptions, b.metadata, b.histograms = b.descriptions[:0], b.metadata[:0], b.histograms[:0]
	b.runOf, b.unsorted = b.runOf[:0], b.unsorted[:0]
	if b.indexes == nil {
		b.indexes = map[runKey]int32{}
	}
	clear(b.indexes)
	for _, encoded := range frames {
		if err := b.frame.Parse(encoded.Payload); err != nil {
			unreadable = append(unreadable, spool.Rejection{ProjectFrame: encoded, Records: 1, Cause: err.Error()})
			continue
		}
		readable = append(readable, encoded)
		b.addFrame(encoded.Project)
	}
	b.sortDescriptions()
	b.deal(readable, b.sortRuns())
	return readable, unreadable
}

func (b *batch) addFrame(project event.ProjectID) {
	f := &b.frame
	class := schema.RetentionClassFor(f.RetentionDays)
	for _, s := range f.Series {
		origin := &f.Origins[s.Origin]
		b.descriptions = append(b.descriptions, description{place{s.ID, s.Hour, project, class}, s.Labels, origin.Service, origin.Environment})
	}
	for _, m := range f.Metadata {
		b.metadata = append(b.metadata, family{m, project, class})
	}
	for i := range f.Samples {
		b.count(&f.Samples[i], project, class)
	}
	for i := range f.Histograms {
		b.count(&f.Histograms[i].Sample, project, class)
	}
}

// count notes the run of a sample.
func (b *batch) count(s *event.Sample, project event.ProjectID, class uint16) {
	at, index := place{s.Series, event.HourOf(s.Time), project, class}, int32(0)
	if len(b.runOf) > 0 {
		index = b.runOf[len(b.runOf)-1] + 1
	}
	// Senders go through their series in the same order each time, so the map is seldom needed.
	if int(index) >= len(b.unsorted) || b.unsorted[index].place != at {
		key, known := runKey{at.id.Hash, uint64(at.hour)<<16 | uint64(class), uint64(project)}, false
		if index, known = b.indexes[key]; !known {
			index = int32(len(b.unsorted))
			b.indexes[key], b.unsorted = index, append(b.unsorted, run{place: at, service: b.frame.Origins[s.Origin].Service})
		}
	}
	b.unsorted[index].end++
	b.runOf = append(b.runOf, index)
}

// sortRuns returns where the points of each of the unsorted runs start. Runs are far fewer than points.
func (b *batch) sortRuns() (starts []int32) {
	b.order = b.order[:0]
	for i := range b.unsorted {
		r := &b.unsorted[i]
		within := uint64(r.id.Metric)<<32 | uint64(r.hour/event.HourMillis%24)<<16 | uint64(r.id.Target)
		b.order = append(b.order, rank{r.partition()<<32 | uint64(r.project), within, r.id.Hash, int32(i)})
	}
	slices.SortFunc(b.order, func(x, y rank) int {
		switch {
		case x.partitionAndProject != y.partitionAndProject:
			return cmp.Compare(x.partitionAndProject, y.partitionAndProject)
		case x.metricHourAndTarget != y.metricHourAndTarget:
			return cmp.Compare(x.metricHourAndTarget, y.metricHourAndTarget)
		}
		return cmp.Compare(x.hash, y.hash)
	})
	b.runs = b.runs[:0]
	starts, total := make([]int32, len(b.unsorted)), int32(0)
	for _, rank := range b.order {
		r := b.unsorted[rank.run]
		r.start, r.end = total, total+r.end
		b.runs, starts[rank.run], total = append(b.runs, r), r.start, r.end
	}
	return starts
}

// deal puts each sample in its run. It parses the frames again, which costs less than to have kept them.
func (b *batch) deal(frames []spool.ProjectFrame, next []int32) {
	b.points = slices.Grow(b.points[:0], len(b.runOf))[:len(b.runOf)]
	runOf := b.runOf
	put := func(s *event.Sample, value float64, histogram int) {
		b.points[next[runOf[0]]] = point{s.Time, math.Float64bits(value), s.Delta, uint32(histogram)}
		next[runOf[0]]++
		runOf = runOf[1:]
	}
	for _, encoded := range frames {
		f := &b.frame
		_ = f.Parse(encoded.Payload) // as it did before
		for i := range f.Samples {
			put(&f.Samples[i], f.Samples[i].Value, 0)
		}
		for i := range f.Histograms {
			s := &f.Histograms[i]
			_ = b.histogram.Decode(s.Encoded) // a damaged one is reported when it is read
			b.histograms = append(b.histograms, s.Encoded)
			put(&s.Sample, b.histogram.Count, len(b.histograms))
		}
	}
	for i := range b.runs {
		if points := b.pointsOf(&b.runs[i]); !ascending(points) {
			slices.SortFunc(points, func(x, y point) int { return cmp.Or(cmp.Compare(x.time, y.time), cmp.Compare(x.delta, y.delta)) })
		}
	}
}

func (b *batch) sortDescriptions() {
	slices.SortFunc(b.descriptions, func(x, y description) int {
		return cmp.Or(cmp.Compare(x.partition(), y.partition()), cmp.Compare(x.project, y.project),
			cmp.Compare(x.id.Metric, y.id.Metric), cmp.Compare(x.id.Target, y.id.Target), cmp.Compare(x.id.Hash, y.id.Hash))
	})
}

func (b *batch) pointsOf(r *run) []point { return b.points[r.start:r.end] }
func (b *batch) latest(r *run) int64     { return b.points[r.end-1].time }

func (b *batch) histogramOf(p point) []byte {
	if p.histogram == 0 {
		return nil
	}
	return b.histograms[p.histogram-1]
}

// projects returns those that have series or samples in the batch.
func (b *batch) projects() map[event.ProjectID]bool {
	projects := map[event.ProjectID]bool{}
	for descriptions := range groups(b.descriptions, func(d *description) event.ProjectID { return d.project }) {
		projects[descriptions[0].project] = true
	}
	for runs := range groups(b.runs, func(r *run) event.ProjectID { return r.project }) {
		projects[runs[0].project] = true
	}
	return projects
}

// groups yields the stretches of items that have the same key.
func groups[T any, Key comparable](items []T, key func(*T) Key) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for len(items) > 0 {
			first, end := key(&items[0]), 1
			for end < len(items) && key(&items[end]) == first {
				end++
			}
			if !yield(items[:end]) {
				return
			}
			items = items[end:]
		}
	}
}
