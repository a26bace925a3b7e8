package otlp

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"strconv"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/wire"
)

const noRecordedValue = 1 // among a point's flags

var errNoValue = intake.Malformed("the point has neither asDouble nor asInt")

// pointState is the data point that is being read, and the sample that is being made of it.
type pointState struct {
	point  point
	part   part
	sample intake.Point

	counts, bounds []float64 // of a histogram; a summary's values and quantiles
	negative       []float64
}

// point is what the points of all kinds have.
type point struct {
	message     []byte
	layout      *pointLayout
	start, time uint64
	count, sum  float64
	hasSum      bool
	stale       bool
	attributes  intake.Fingerprint // the sum of theirs, since their order means nothing

	attributesRead bool
}

// pointLayout has the tags that differ between the kinds of point.
type pointLayout struct {
	kind                         kind
	attributes, flags, exemplars wire.Tag
}

// part is one of the series that a point becomes.
type part struct {
	suffix   suffix
	boundary float64 // of a bucket or a quantile
}

type suffix uint8

const (
	wholePart suffix = iota
	sumPart
	countPart
	bucketPart
	quantilePart
)

func (p part) label(series *intake.Description, family []byte, text *[]byte) {
	*text = append(append((*text)[:0], family...), [...]string{sumPart: "_sum", countPart: "_count", bucketPart: "_bucket", quantilePart: ""}[p.suffix]...)
	name := len(*text)
	*text = strconv.AppendFloat(*text, p.boundary, 'f', -1, 64)
	series.Label([]byte(event.NameLabel), (*text)[:name])
	switch p.suffix {
	case bucketPart:
		series.Label([]byte("le"), (*text)[name:])
	case quantilePart:
		series.Label([]byte("quantile"), (*text)[name:])
	}
}

func (d *decoder) addPoint(message []byte) *intake.Refusal {
	d.point = point{message: message}
	d.counts, d.bounds, d.negative = d.counts[:0], d.bounds[:0], d.negative[:0]
	d.sample = intake.Point{Of: d}
	switch d.metric.kind {
	case histogramKind:
		return d.histogramPoint()
	case exponentialKind:
		return d.exponentialPoint()
	case summaryKind:
		return d.summaryPoint()
	}
	return d.numberPoint()
}

// readCommon reads a field that is not particular to the kind of point.
func (d *decoder) readCommon(c *wire.Cursor) {
	p := &d.point
	switch c.Tag {
	case p.layout.attributes:
		p.attributes += intake.FingerprintOf(c.Bytes)
	case pointStart:
		p.start = c.Number
	case pointTime:
		p.time = c.Number
	case pointCount:
		p.count = float64(c.Number)
	case pointSum:
		p.sum, p.hasSum = math.Float64frombits(c.Number), true
	case p.layout.flags:
		p.stale = c.Number&noRecordedValue != 0
	case p.layout.exemplars:
		d.batch.Skip(intake.Exemplars)
	default:
		skip(c, p.layout.kind)
	}
}

func (d *decoder) readAttributes() *intake.Refusal {
	if d.point.attributesRead {
		return nil
	}
	d.values.reset()
	for keyValue := range wire.Fields(d.point.message, d.point.layout.attributes) {
		if len(d.values.fields) == intake.MaxLabels {
			return intake.ErrTooManyLabels
		}
		if refusal := d.values.addAttribute(keyValue); refusal != nil {
			return refusal
		}
	}
	d.point.attributesRead = true
	return nil
}

// aim makes the sample one of a part of the point.
func (d *decoder) aim(at part, value float64) *intake.Point {
	p, s := &d.point, &d.sample
	d.part, s.Series, s.Time, s.Value = at, d.metric.fingerprint.And(p.attributes), int64(p.time/1e6), value
	if at.suffix != wholePart {
		s.Series = s.Series.And(intake.Fingerprint(at.suffix)).And(intake.Fingerprint(math.Float64bits(at.boundary)))
	}
	if p.stale {
		s.Value = math.Float64frombits(event.StaleBits)
	}
	if d.metric.delta && s.Delta == 0 {
		s.Delta, s.Start = d.deltaID(), int64(p.start/1e6)
	}
	return s
}

// deltaID is the same for a point that is sent again, and differs for others of its series and interval. A Collector
// makes those when it flushes several resources at once, or drops the attribute that told points apart.
func (d *decoder) deltaID() uint32 {
	p := &d.point
	alike := d.metric.fingerprint.And(p.attributes).And(intake.Fingerprint(p.start)).And(intake.Fingerprint(p.time))
	d.deltasSeen[alike]++
	d.item.text = append(d.item.text[:0], d.scope...)
	for _, number := range [...]uint64{p.start, p.time, d.deltasSeen[alike]} {
		d.item.text = binary.LittleEndian.AppendUint64(d.item.text, number)
	}
	return max(1, crc32.Update(d.target.Checksum, crc32.IEEETable, d.item.text))
}

// add adds one part of the point.
func (d *decoder) add(at part, value float64) *intake.Refusal {
	refusal := d.batch.AddSample(d.aim(at, value))
	d.sample.Follows = true
	return refusal
}

func (d *decoder) numberPoint() *intake.Refusal {
	var (
		value    float64
		hasValue bool
	)
	d.point.layout = &numberLayout
	c := wire.Cursor{Rest: d.point.message}
	for c.Next() {
		switch c.Tag {
		case numberDouble:
			value, hasValue = math.Float64frombits(c.Number), true
		case numberInt:
			value, hasValue = float64(int64(c.Number)), true
		default:
			d.readCommon(&c)
		}
	}
	switch {
	case c.Refusal != nil:
		return c.Refusal
	case !hasValue && !d.point.stale:
		return errNoValue
	}
	return d.add(part{}, value)
}
