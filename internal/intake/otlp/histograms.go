package otlp

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/prometheus/prometheus/model/histogram"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/wire"
)

// leastZeroThreshold is what Prometheus gives an exponential histogram.
const leastZeroThreshold = 1e-128

var (
	errBucketCount = intake.Malformed("bucketCounts must have one more element than explicitBounds")
	errBounds      = intake.Malformed("explicitBounds must be numbers in ascending order")
	errScale       = intake.Malformed("scale must be from -4 to 52")
)

func (d *decoder) histogramPoint() *intake.Refusal {
	d.point.layout = &histogramLayout
	c := wire.Cursor{Rest: d.point.message}
	for c.Next() {
		switch c.Tag {
		case histogramCounts, packed(histogramCounts):
			d.counts = appendFixed(d.counts, &c, func(count uint64) float64 { return float64(count) })
		case histogramBounds, packed(histogramBounds):
			d.bounds = appendFixed(d.bounds, &c, math.Float64frombits)
		default:
			d.readCommon(&c)
		}
	}
	refusal := cmp.Or(c.Refusal, d.checkBuckets())
	if refusal == nil {
		refusal = d.add(part{bucketPart, math.Inf(1)}, d.point.count)
	}
	var below float64
	for i := 0; i < len(d.bounds) && refusal == nil && !math.IsInf(d.bounds[i], 1); i++ {
		if !d.point.stale {
			below += d.counts[i]
		}
		refusal = d.add(part{bucketPart, d.bounds[i]}, below)
	}
	return d.addTotals(refusal, d.point.hasSum || d.point.stale)
}

func (d *decoder) checkBuckets() *intake.Refusal {
	switch {
	case len(d.bounds) >= intake.MaxBuckets:
		return intake.ErrTooManyBuckets
	case len(d.counts) != len(d.bounds)+1 && len(d.counts)+len(d.bounds) > 0 && !d.point.stale:
		return errBucketCount
	}
	for i, bound := range d.bounds {
		if math.IsNaN(bound) || i > 0 && bound <= d.bounds[i-1] {
			return errBounds
		}
	}
	return nil
}

// addTotals ends a histogram or a summary, unless it has been refused.
func (d *decoder) addTotals(refusal *intake.Refusal, hasSum bool) *intake.Refusal {
	if refusal == nil {
		refusal = d.add(part{suffix: countPart}, d.point.count)
	}
	if refusal == nil && hasSum {
		refusal = d.add(part{suffix: sumPart}, d.point.sum)
	}
	return refusal
}

// packed returns the tag under which all numbers of a repeated field come at once.
func packed(t wire.Tag) wire.Tag { return t&^7 | delimited }

// appendFixed appends the 8-byte numbers that c is on, which are one or packed.
func appendFixed(dst []float64, c *wire.Cursor, convert func(uint64) float64) []float64 {
	if c.Tag != packed(c.Tag) {
		return append(dst, convert(c.Number))
	}
	if len(c.Bytes)%8 != 0 {
		c.Stop(wire.ErrBroken)
	}
	for rest := c.Bytes; len(rest) >= 8; rest = rest[8:] {
		dst = append(dst, convert(binary.LittleEndian.Uint64(rest)))
	}
	return dst
}

func (d *decoder) summaryPoint() *intake.Refusal {
	d.point.layout = &summaryLayout
	c := wire.Cursor{Rest: d.point.message}
	for c.Next() {
		if c.Tag == summaryQuantiles {
			c.Stop(d.readQuantile(c.Bytes))
		} else {
			d.readCommon(&c)
		}
	}
	refusal := c.Refusal
	for i := 0; i < len(d.bounds) && refusal == nil; i++ {
		refusal = d.add(part{quantilePart, d.bounds[i]}, d.counts[i])
	}
	return d.addTotals(refusal, true)
}

func (d *decoder) readQuantile(message []byte) *intake.Refusal {
	if len(d.bounds) == intake.MaxBuckets {
		return intake.ErrTooManyBuckets
	}
	var quantile, value float64
	c := wire.Cursor{Rest: message}
	for c.Next() {
		switch c.Tag {
		case quantileRank:
			quantile = math.Float64frombits(c.Number)
		case quantileValue:
			value = math.Float64frombits(c.Number)
		default:
			skip(&c, quantileKind)
		}
	}
	d.bounds, d.counts = append(d.bounds, quantile), append(d.counts, value)
	return c.Refusal
}

func (d *decoder) exponentialPoint() *intake.Refusal {
	h := histogram.FloatHistogram{ZeroThreshold: leastZeroThreshold}
	d.point.layout = &exponentialLayout
	c := wire.Cursor{Rest: d.point.message}
	for c.Next() {
		switch c.Tag {
		case exponentialScale:
			h.Schema = int32(protowire.DecodeZigZag(c.Number))
		case exponentialZeroCount:
			h.ZeroCount = float64(c.Number)
		case exponentialZeroThreshold:
			h.ZeroThreshold = cmp.Or(math.Float64frombits(c.Number), leastZeroThreshold)
		case exponentialPositive:
			h.PositiveSpans, d.counts = readBuckets(&c, d.counts[:0])
		case exponentialNegative:
			h.NegativeSpans, d.negative = readBuckets(&c, d.negative[:0])
		default:
			d.readCommon(&c)
		}
	}
	switch {
	case c.Refusal != nil:
		return c.Refusal
	case d.point.stale:
		return d.add(part{}, 0)
	case h.Schema < histogram.ExponentialSchemaMin || h.Schema > histogram.ExponentialSchemaMaxReserved:
		return errScale
	}
	h.Count, h.Sum, h.PositiveBuckets, h.NegativeBuckets = d.point.count, d.point.sum, d.counts, d.negative
	return d.batch.AddHistogram(d.aim(part{}, 0), &h)
}

// readBuckets reads the side of an exponential histogram that in is on.
func readBuckets(in *wire.Cursor, counts []float64) ([]histogram.Span, []float64) {
	var offset int32
	add := func(count uint64) { counts = append(counts, float64(count)) }
	c := wire.Cursor{Rest: in.Bytes}
	for c.Next() {
		switch c.Tag {
		case bucketsOffset:
			offset = int32(protowire.DecodeZigZag(c.Number))
		case bucketsCounts:
			add(c.Number)
		case packed(bucketsCounts):
			c.Stop(wire.Varints(c.Bytes, add))
		default:
			skip(&c, bucketsKind)
		}
	}
	if in.Stop(c.Refusal); len(counts) == 0 {
		return nil, counts
	}
	// OpenTelemetry numbers a bucket by its lower bound, and Prometheus by its upper.
	return []histogram.Span{{Offset: offset + 1, Length: uint32(len(counts))}}, counts
}
