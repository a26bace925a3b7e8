package remotewrite

import (
	"bytes"
	"encoding/binary"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/wire"
)

// The fields of io.prometheus.write.v2.Request and its parts.
const (
	requestSymbols2 = 4<<3 | wire.Delimited
	requestSeries2  = 5<<3 | wire.Delimited
	labelReference2 = 1<<3 | wire.Varint // seriesLabels, unpacked
	histograms2     = 3<<3 | wire.Delimited
	exemplars2      = 4<<3 | wire.Delimited
	seriesMetadata2 = 5<<3 | wire.Delimited
	metadataHelp2   = 3<<3 | wire.Varint
	metadataUnit2   = 4<<3 | wire.Varint
)

var (
	errReference   = intake.Malformed("the series refers to a symbol that the request does not have")
	errOddLabels   = intake.Malformed("the series' references to labels do not come in pairs")
	errNotVersion2 = intake.Unsupported("the body is of remote write 1.0, but its Content-Type says 2.0")
)

type symbol struct {
	text        []byte
	fingerprint intake.Fingerprint
}

const symbolBytes = 32

type version2 struct {
	*decoder
	symbols []symbol

	// These are of the current series.
	labels     []uint64 // names and values in turn
	metricType uint64
	help, unit uint64
	fault      *intake.Refusal
	identity   []byte // the fingerprints of all of those
}

func (v *version2) decode(batch *intake.Batch, body []byte) *intake.Refusal {
	v.batch, v.point.Of = batch, v
	if refusal := v.readSymbols(body); refusal != nil {
		return refusal
	}
	c := wire.Cursor{Rest: body}
	for c.Next() && !batch.Failed() {
		if c.Tag == requestSeries2 {
			c.Stop(v.series(c.Bytes))
		}
	}
	return c.Refusal
}

// readSymbols goes through the whole body, since they may follow the series that use them.
func (v *version2) readSymbols(body []byte) *intake.Refusal {
	count := 0
	c := wire.Cursor{Rest: body}
	for c.Next() {
		switch c.Tag {
		case requestSymbols2:
			count++
		case requestSeries1:
			return errNotVersion2
		}
	}
	if !c.Stop(v.batch.Hold(count*symbolBytes)) || c.Refusal != nil {
		return c.Refusal
	}
	v.symbols = make([]symbol, 0, count)
	for c = (wire.Cursor{Rest: body}); len(v.symbols) < count && c.Next(); {
		if c.Tag == requestSymbols2 {
			v.symbols = append(v.symbols, symbol{c.Bytes, intake.FingerprintOf(c.Bytes)})
		}
	}
	return nil
}

func (v *version2) series(message []byte) *intake.Refusal {
	v.labels, v.identity, v.metricType, v.help, v.unit, v.fault = v.labels[:0], v.identity[:0], 0, 0, 0, nil
	v.position++
	c := wire.Cursor{Rest: message}
	for c.Next() {
		switch c.Tag {
		case seriesLabels:
			c.Stop(wire.Varints(c.Bytes, v.addLabel))
		case labelReference2:
			v.addLabel(c.Number)
		case seriesMetadata2:
			c.Stop(v.metadata(c.Bytes))
		}
	}
	if c.Refusal != nil {
		return c.Refusal
	}
	if len(v.labels)%2 == 1 && v.fault == nil {
		v.fault = errOddLabels
	}
	v.identify(v.help)
	v.identify(v.unit)
	v.point.Series = intake.FingerprintOf(v.identity).And(intake.Fingerprint(v.metricType))
	if v.fault != nil {
		v.point.Series = 0 // which is never known, so Describe reports the fault
	}
	return v.samples(message, histograms2, exemplars2)
}

func (v *version2) addLabel(reference uint64) {
	if len(v.labels) == 2*intake.MaxLabels {
		v.fault = intake.ErrTooManyLabels
		return
	}
	v.labels = append(v.labels, reference)
	v.identify(reference)
}

func (v *version2) identify(reference uint64) {
	if reference >= uint64(len(v.symbols)) {
		v.fault = errReference
		return
	}
	v.identity = binary.LittleEndian.AppendUint64(v.identity, uint64(v.symbols[reference].fingerprint))
}

func (v *version2) metadata(message []byte) *intake.Refusal {
	c := wire.Cursor{Rest: message}
	for c.Next() {
		switch c.Tag {
		case metadataType:
			v.metricType = c.Number
		case metadataHelp2:
			v.help = c.Number
		case metadataUnit2:
			v.unit = c.Number
		}
	}
	return c.Refusal
}

// Describe spells out the current series.
func (v *version2) Describe(d *intake.Description) *intake.Refusal {
	if v.fault != nil {
		return v.fault
	}
	for pair := v.labels; len(pair) > 0; pair = pair[2:] {
		name, value := v.symbols[pair[0]].text, v.symbols[pair[1]].text
		d.Label(name, value)
		if string(name) == event.NameLabel && v.metricType|v.help|v.unit != 0 {
			metricType := typeNamed(v.metricType)
			d.Metadata = event.Metadata{Name: familyOf(value, metricType), Type: metricType, Unit: v.symbols[v.unit].text, Help: v.symbols[v.help].text}
		}
	}
	return nil
}

func familyOf(name, metricType []byte) []byte {
	if bytes.HasSuffix(metricType, []byte("histogram")) || string(metricType) == "summary" {
		for _, suffix := range [...]string{"_bucket", "_sum", "_count", "_gsum", "_gcount"} {
			if family, found := bytes.CutSuffix(name, []byte(suffix)); found {
				return family
			}
		}
	}
	return name
}
