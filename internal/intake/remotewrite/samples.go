package remotewrite

import (
	"encoding/binary"
	"math"

	"github.com/prometheus/prometheus/prompb"

	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/wire"
)

// The fields that both versions share, from Prometheus's prompb.
const (
	seriesLabels  = 1<<3 | wire.Delimited
	seriesSamples = 2<<3 | wire.Delimited
	sampleValue   = 1<<3 | wire.Fixed64
	sampleTime    = 2<<3 | wire.Varint
	metadataType  = 1<<3 | wire.Varint
)

var metricTypes = [...]string{"unknown", "counter", "gauge", "histogram", "gaugehistogram", "summary", "info", "stateset"}

func typeNamed(number uint64) []byte {
	if number >= uint64(len(metricTypes)) {
		number = 0
	}
	return []byte(metricTypes[number])
}

// decoder is the part of reading a request that does not depend on its version.
type decoder struct {
	batch             *intake.Batch
	point             intake.Point
	position          int // of the current series
	histogramsWritten int
}

// samples adds those among the fields of a series, whose other tags differ between the versions.
func (d *decoder) samples(fields []byte, histograms, exemplars wire.Tag) *intake.Refusal {
	c := wire.Cursor{Rest: fields}
	for c.Next() && !d.batch.Failed() {
		switch c.Tag {
		case seriesSamples:
			d.batch.Settle(d.position, d.sample(c.Bytes))
		case histograms:
			d.batch.Settle(d.position, d.histogram(c.Bytes))
		case exemplars:
			d.batch.Skip(intake.Exemplars)
		}
	}
	return c.Refusal
}

func (d *decoder) sample(message []byte) *intake.Refusal {
	d.point.Time, d.point.Value = 0, 0
	if len(message) > 9 && wire.Tag(message[0]) == sampleValue {
		d.point.Value, message = math.Float64frombits(binary.LittleEndian.Uint64(message[1:])), message[9:]
	}
	if len(message) > 0 && wire.Tag(message[0]) == sampleTime {
		if time, size := binary.Uvarint(message[1:]); size > 0 {
			d.point.Time, message = int64(time), message[1+size:]
		}
	}
	// That was all of it, unless the fields are in another order or there are more.
	c := wire.Cursor{Rest: message}
	for c.Next() {
		switch c.Tag {
		case sampleValue:
			d.point.Value = math.Float64frombits(c.Number)
		case sampleTime:
			d.point.Time = int64(c.Number)
		}
	}
	if c.Refusal != nil {
		return c.Refusal
	}
	return d.batch.AddSample(&d.point)
}

// histogram reads the message of either version, since they have the same fields.
func (d *decoder) histogram(message []byte) *intake.Refusal {
	if len(message) > intake.MaxRecordBytes {
		return intake.ErrRecordTooLarge
	}
	var sent prompb.Histogram
	if sent.Unmarshal(message) != nil {
		return wire.ErrBroken
	}
	d.point.Time = sent.Timestamp
	refusal := d.batch.AddHistogram(&d.point, sent.ToFloatHistogram())
	if refusal == nil {
		d.histogramsWritten++
	}
	return refusal
}
