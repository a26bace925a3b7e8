package event

import (
	"encoding/binary"
	"math"
)

// CustomBuckets is the Schema of a Histogram whose buckets end at its Bounds.
const CustomBuckets = -53

// Histogram is a native histogram, as Prometheus's FloatHistogram has it. Each bucket has its own count.
type Histogram struct {
	// ResetHint is 0 for unknown, 1 after a reset, 2 after none, and 3 for a gauge.
	ResetHint uint8
	// Schema is from -4 to 8, or CustomBuckets. The bucket of index i ends at 2^(i * 2^-Schema).
	Schema                   int32
	Count, Sum               float64
	ZeroThreshold, ZeroCount float64
	Positive, Negative       Buckets
	Bounds                   []float64
}

// Buckets is one side of a Histogram.
type Buckets struct {
	Spans  []BucketSpan
	Counts []float64 // as many as the Spans are long
}

// BucketSpan is a run of buckets. Offset is the first one's index, or for later spans the gap before it.
type BucketSpan struct {
	Offset int32
	Length uint32
}

// Append encodes h. The encoding is stored, and is described in docs/storage.md.
func (h *Histogram) Append(dst []byte) []byte {
	dst = binary.AppendVarint(append(dst, h.ResetHint), int64(h.Schema))
	dst = appendNumbers(appendNumber(dst, h.ZeroThreshold), h.Bounds)
	for _, side := range [...]*Buckets{&h.Positive, &h.Negative} {
		dst = binary.AppendUvarint(dst, uint64(len(side.Spans)))
		for _, span := range side.Spans {
			dst = binary.AppendUvarint(binary.AppendVarint(dst, int64(span.Offset)), uint64(span.Length))
		}
		dst = appendNumbers(dst, side.Counts)
	}
	return appendNumber(appendNumber(appendNumber(dst, h.ZeroCount), h.Count), h.Sum)
}

// Decode reads what Append wrote, reusing the memory of h's slices.
func (h *Histogram) Decode(encoded []byte) error {
	r := frameReader{rest: encoded}
	h.ResetHint, h.Schema, h.ZeroThreshold = r.take(1)[0], int32(r.zigzag()), r.compactNumber()
	h.Bounds = r.compactNumbers(h.Bounds[:0])
	for _, side := range [...]*Buckets{&h.Positive, &h.Negative} {
		side.Spans = side.Spans[:0]
		for left := r.uvarint(); left > 0 && r.err == nil; left-- {
			side.Spans = append(side.Spans, BucketSpan{int32(r.zigzag()), uint32(r.uvarint())})
		}
		side.Counts = r.compactNumbers(side.Counts[:0])
	}
	h.ZeroCount, h.Count, h.Sum = r.compactNumber(), r.compactNumber(), r.compactNumber()
	return r.err
}

// appendNumber writes a count as one more than itself, and any other number as a zero and its bits.
func appendNumber(dst []byte, n float64) []byte {
	if n >= 0 && n < 1<<53 && math.Float64bits(float64(uint64(n))) == math.Float64bits(n) {
		return binary.AppendUvarint(dst, uint64(n)+1)
	}
	return binary.LittleEndian.AppendUint64(append(dst, 0), math.Float64bits(n))
}

func appendNumbers(dst []byte, numbers []float64) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(numbers)))
	for _, n := range numbers {
		dst = appendNumber(dst, n)
	}
	return dst
}

func (r *frameReader) compactNumber() float64 {
	if n := r.uvarint(); n > 0 {
		return float64(n - 1)
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(r.take(8)))
}

func (r *frameReader) compactNumbers(dst []float64) []float64 {
	for left := r.uvarint(); left > 0 && r.err == nil; left-- {
		dst = append(dst, r.compactNumber())
	}
	return dst
}

func (r *frameReader) zigzag() int64 {
	n := r.uvarint()
	return int64(n>>1 ^ -(n & 1))
}
