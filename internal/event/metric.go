package event

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"iter"
)

// NameLabel holds the name of a series' metric.
const NameLabel = "__name__"

// StaleBits are those of the NaN with which Prometheus marks the end of a series.
const StaleBits = 0x7ff0000000000002

// HourMillis is the span of the samples that one description of a Series stands for.
const HourMillis = 3_600_000

// HourOf returns the start of the hour that holds a time. Both are milliseconds since the Unix epoch.
func HourOf(time int64) int64 { return time - time%HourMillis }

// Labels is the labels of a series, with NameLabel, in the order of their names' bytes. No name comes twice,
// and no value is empty. Each name and value is its length as a uvarint, and its UTF-8 bytes.
type Labels []byte

// Append adds a label, whose name must come after those in l.
func (l Labels) Append(name, value []byte) Labels { return appendText(appendText(l, name), value) }

// All yields each name and its value.
func (l Labels) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for r := (frameReader{rest: l}); len(r.rest) > 0; {
			if name, value := r.text(), r.text(); r.err != nil || !yield(name, value) {
				return
			}
		}
	}
}

// Get returns the value of a label, or nil.
func (l Labels) Get(name string) []byte {
	for own, value := range l.All() {
		if string(own) == name {
			return value
		}
	}
	return nil
}

// SeriesID identifies a series within its project, on every node and for good.
type SeriesID struct {
	// Hash is of the labels, service and environment, and tells series apart by itself.
	Hash uint64
	// Metric is MetricID of the name. Sorting by it keeps a metric's series together, but two names may share one.
	Metric uint32
	// Target is a byte each of the hashes of the job and the instance. Sorting by it keeps together what is asked for together.
	Target uint16
}

// MetricID returns the Metric of the series of a name.
func MetricID(name []byte) uint32 { return crc32.ChecksumIEEE(name) }

// NewSeriesID returns the id of a series. Its hash is cryptographic, since label values may be chosen by strangers.
func NewSeriesID(labels Labels, service, environment []byte) SeriesID {
	var room [512]byte
	sum := sha256.Sum256(append(appendText(appendText(room[:0], service), environment), labels...))
	job := crc32.Update(crc32.ChecksumIEEE(service), crc32.IEEETable, labels.Get("job"))
	target := uint16(job<<8 | crc32.ChecksumIEEE(labels.Get("instance"))&0xff)
	return SeriesID{Hash: binary.LittleEndian.Uint64(sum[:]), Metric: MetricID(labels.Get(NameLabel)), Target: target}
}

// Series describes a series that has samples in an hour.
//
// Samples carry only an id. The spool has a description of their series and hour in their own frame or in an
// earlier one, and may have it any number of times. A sink that stores a batch's descriptions needs no memory of others.
type Series struct {
	ID     SeriesID
	Hour   int64 // as from HourOf
	Labels Labels
	Origin uint32 // an index into the frame's Origins, which have a service and an environment only
}

// Sample is a value of a series. The same one may be sent again, and samples may come in any order.
type Sample struct {
	Series SeriesID
	Time   int64   // milliseconds since the Unix epoch, and not negative
	Value  float64 // a NaN keeps its bits; see StaleBits
	Origin uint32  // as in Series
	// Delta is zero for a value that stands by itself. Otherwise the value is the change since the series' last sample,
	// and Delta is a hash of its source and exact interval: two samples of one millisecond are the same if it is, and both count if not.
	// A stale marker is never a delta.
	Delta uint32
}

// HistogramSample is a Sample whose value is a native histogram, and whose Value is unused.
// The end of such a series is marked by a plain Sample.
type HistogramSample struct {
	Sample
	Encoded []byte // by Histogram.Append
}

// Metadata describes a family of metrics. It is repeated about once an hour while its sender goes on, and the latest counts.
type Metadata struct {
	// Name is the family's, so without the _bucket, _sum or _count of a histogram or summary.
	Name []byte
	// Type is counter, gauge, histogram, gaugehistogram, summary, info, stateset or unknown.
	Type       []byte
	Unit, Help []byte
}
