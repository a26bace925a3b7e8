package metrics

import (
	"cmp"
	"slices"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb/chunkenc"
	"github.com/prometheus/prometheus/util/annotations"

	"github.com/plimsoll/plimsoll/internal/event"
)

// series is what a read has found of one series.
type series struct {
	id     event.SeriesID
	labels labels.Labels
	chunks []chunk
	first  int64  // the time of the first point to show
	deltas bool   // some of its points may be
	before *total // of the deltas before its points, or nil
}

func (s *series) Labels() labels.Labels { return s.labels }

func (s *series) Iterator(reusable chunkenc.Iterator) chunkenc.Iterator {
	it, ours := reusable.(*iterator)
	if !ours {
		it = new(iterator)
	}
	it.reset(s)
	return it
}

func compareSeries(a, b series) int {
	if order := labels.Compare(a.labels, b.labels); order != 0 {
		return order
	}
	return cmp.Compare(a.id.Hash, b.id.Hash)
}

// joinAlike makes one series of the neighbours in a sorted list that are the same to PromQL. They are one series from
// memory and from ClickHouse, or differ only in service or environment.
func joinAlike(sorted []series) []series {
	joined := sorted[:0]
	for _, s := range sorted {
		if len(joined) == 0 || !labels.Equal(joined[len(joined)-1].labels, s.labels) {
			joined = append(joined, s)
			continue
		}
		last := &joined[len(joined)-1]
		last.chunks, last.deltas = slices.Concat(last.chunks, s.chunks), last.deltas || s.deltas
		if s.before != nil {
			last.before = s.before.plus(last.before)
		}
	}
	return joined
}

// seriesSet is a storage.SeriesSet of a list.
type seriesSet struct {
	list []series
	next int
}

func (s *seriesSet) Next() bool {
	s.next++
	return s.next <= len(s.list)
}

func (s *seriesSet) At() storage.Series              { return &s.list[s.next-1] }
func (*seriesSet) Err() error                        { return nil }
func (*seriesSet) Warnings() annotations.Annotations { return nil }
