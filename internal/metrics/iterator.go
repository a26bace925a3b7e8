package metrics

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/tsdb/chunkenc"
)

// iterator gives a series as PromQL needs it: in order, with one point for each time, and cumulative.
// It holds one series decoded, in memory that it keeps for the next.
type iterator struct {
	points     []point
	histograms [][]byte
	first, at  int // the points before first are not shown
	err        error

	// deltas is the histograms that are deltas, in order. A point that stands for the first n of them has n as its histogram.
	deltas [][]byte
	summed int // how many of deltas are in total
	total  total

	codec histogramCodec
	// neighbours are the last histograms to be decoded, at an even and an odd index.
	neighbours [2]struct {
		index     int
		histogram histogram.FloatHistogram
	}
}

func (it *iterator) reset(s *series) {
	it.deltas, it.summed, it.err = it.deltas[:0], 0, nil
	it.decode(s.chunks)
	if s.deltas || !ascending(it.points) {
		it.dropCopies()
		it.total = *s.before.plus(nil)
		it.accumulate()
	}
	it.neighbours[0].index, it.neighbours[1].index = -1, -1
	it.first, _ = slices.BinarySearchFunc(it.points, s.first, func(p point, time int64) int { return cmp.Compare(p.time, time) })
	it.at = it.first - 1
}

func (it *iterator) decode(chunks []chunk) {
	it.points, it.histograms = it.points[:0], it.histograms[:0]
	for i := range chunks {
		it.points, it.histograms = chunks[i].decode(it.points, it.histograms)
	}
}

func ascending(points []point) bool {
	for i := 1; i < len(points); i++ {
		if points[i].time <= points[i-1].time {
			return false
		}
	}
	return true
}

// dropCopies sorts the points, and keeps of each sample the copy that ClickHouse keeps when it merges.
func (it *iterator) dropCopies() {
	slices.SortFunc(it.points, func(a, b point) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return cmp.Or(cmp.Compare(a.delta, b.delta), cmp.Compare(b.bits, a.bits), bytes.Compare(it.encoded(b), it.encoded(a)))
	})
	it.points = slices.CompactFunc(it.points, func(a, b point) bool { return a.time == b.time && a.delta == b.delta })
}

func (it *iterator) encoded(p point) []byte {
	if p.histogram == 0 {
		return nil
	}
	return it.histograms[p.histogram-1]
}

// accumulate gives each delta the total so far, and leaves the last point of each time.
func (it *iterator) accumulate() {
	kept := it.points[:0]
	for _, p := range it.points {
		switch {
		case p.delta != 0 && p.histogram != 0:
			it.deltas = append(it.deltas, it.encoded(p))
			p.histogram = uint32(len(it.deltas))
		case p.delta != 0:
			p.bits = math.Float64bits(it.total.addFloat(math.Float64frombits(p.bits)))
		}
		if len(kept) > 0 && kept[len(kept)-1].time == p.time {
			kept = kept[:len(kept)-1]
		}
		kept = append(kept, p)
	}
	it.points = kept
}

func (it *iterator) kind() chunkenc.ValueType {
	switch {
	case it.at >= len(it.points) || it.err != nil:
		return chunkenc.ValNone
	case it.points[it.at].histogram != 0:
		return chunkenc.ValFloatHistogram
	}
	return chunkenc.ValFloat
}

func (it *iterator) Next() chunkenc.ValueType {
	it.at++
	return it.kind()
}

func (it *iterator) Seek(time int64) chunkenc.ValueType { //nolint:govet // the interface is Prometheus's, not io's
	it.at = max(it.at, it.first)
	for it.at < len(it.points) && it.points[it.at].time < time {
		it.at++
	}
	return it.kind()
}

func (it *iterator) At() (int64, float64) {
	p := &it.points[it.at]
	return p.time, math.Float64frombits(p.bits)
}

func (it *iterator) AtFloatHistogram(into *histogram.FloatHistogram) (int64, *histogram.FloatHistogram) {
	if into == nil {
		into = new(histogram.FloatHistogram)
	}
	p := it.points[it.at]
	if p.delta == 0 {
		it.decoded(it.at).CopyTo(into)
		into.CounterResetHint = resetHint(into, it.decoded(it.at-1))
		return p.time, into
	}
	it.sumHistograms(int(p.histogram), into)
	it.total.histogram.CopyTo(into)
	into.CounterResetHint = histogram.UnknownCounterReset
	return p.time, into
}

// decoded returns the histogram of the point at an index, or nil if it has none or is a delta.
func (it *iterator) decoded(index int) *histogram.FloatHistogram {
	if index < 0 || it.points[index].histogram == 0 || it.points[index].delta != 0 {
		return nil
	}
	kept := &it.neighbours[index%2]
	if kept.index != index {
		kept.index, it.err = index, cmp.Or(it.err, it.codec.decode(it.encoded(it.points[index]), &kept.histogram))
	}
	return &kept.histogram
}

// sumHistograms brings total up to the first count of deltas.
func (it *iterator) sumHistograms(count int, scratch *histogram.FloatHistogram) {
	for ; it.summed < count; it.summed++ {
		it.err = cmp.Or(it.err, it.codec.decode(it.deltas[it.summed], scratch))
		it.total.addHistogram(scratch)
	}
}

// sum returns the total of the deltas of a series that has some. It is valid until the next call.
func (it *iterator) sum(s *series) *total {
	it.reset(s)
	it.sumHistograms(len(it.deltas), new(histogram.FloatHistogram))
	return &it.total
}

// AtHistogram is never called, since every histogram is given as a ValFloatHistogram.
func (it *iterator) AtHistogram(*histogram.Histogram) (int64, *histogram.Histogram) {
	return it.AtT(), nil
}

func (it *iterator) AtT() int64 { return it.points[it.at].time }
func (*iterator) AtST() int64   { return 0 }
func (it *iterator) Err() error { return it.err }
