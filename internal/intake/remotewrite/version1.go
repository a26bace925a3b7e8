package remotewrite

import (
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/wire"
)

// The fields of prometheus.WriteRequest and its parts.
const (
	requestSeries1   = 1<<3 | wire.Delimited
	requestMetadata1 = 3<<3 | wire.Delimited
	exemplars1       = 3<<3 | wire.Delimited
	histograms1      = 4<<3 | wire.Delimited
	labelName        = 1<<3 | wire.Delimited
	labelValue       = 2<<3 | wire.Delimited
	metadataName1    = 2<<3 | wire.Delimited
	metadataHelp1    = 4<<3 | wire.Delimited
	metadataUnit1    = 5<<3 | wire.Delimited
)

type version1 struct {
	*decoder
	current []byte // the series that is being read
}

func (v *version1) decode(batch *intake.Batch, body []byte) *intake.Refusal {
	v.batch, v.point.Of = batch, v
	c := wire.Cursor{Rest: body}
	for c.Next() && !batch.Failed() {
		switch c.Tag {
		case requestSeries1:
			c.Stop(v.series(c.Bytes))
		case requestMetadata1:
			c.Stop(v.metadata(c.Bytes))
		case requestSeries2:
			return errContentType
		}
	}
	return c.Refusal
}

func (v *version1) series(message []byte) *intake.Refusal {
	// Labels come first and are short, from every known sender, so they are hashed as they lie.
	end := 0
	for end+1 < len(message) && wire.Tag(message[end]) == seriesLabels && message[end+1] < 0x80 {
		end += 2 + int(message[end+1])
	}
	if end > len(message) {
		return wire.ErrBroken
	}
	v.current, v.point.Series = message, intake.FingerprintOf(message[:end])
	v.position++
	rest := message[end:]
	if len(rest) > 2 && wire.Tag(rest[0]) == seriesSamples && int(rest[1]) == len(rest)-2 && rest[1] < 0x80 {
		v.batch.Settle(v.position, v.sample(rest[2:]))
		return nil
	}
	for c := (wire.Cursor{Rest: rest}); c.Next(); {
		if c.Tag == seriesLabels {
			v.point.Series = v.point.Series.And(intake.FingerprintOf(c.Bytes))
		}
	}
	return v.samples(rest, histograms1, exemplars1)
}

// Describe reads the labels of the current series.
func (v *version1) Describe(d *intake.Description) *intake.Refusal {
	c := wire.Cursor{Rest: v.current}
	for c.Next() {
		if c.Tag != seriesLabels {
			continue
		}
		if len(d.Labels) == intake.MaxLabels {
			return intake.ErrTooManyLabels
		}
		var name, value []byte
		label := wire.Cursor{Rest: c.Bytes}
		for label.Next() {
			switch label.Tag {
			case labelName:
				name = label.Bytes
			case labelValue:
				value = label.Bytes
			}
		}
		c.Stop(label.Refusal)
		d.Label(name, value)
	}
	return c.Refusal
}

func (v *version1) metadata(message []byte) *intake.Refusal {
	metadata := event.Metadata{Type: typeNamed(0)}
	c := wire.Cursor{Rest: message}
	for c.Next() {
		switch c.Tag {
		case metadataType:
			metadata.Type = typeNamed(c.Number)
		case metadataName1:
			metadata.Name = c.Bytes
		case metadataHelp1:
			metadata.Help = c.Bytes
		case metadataUnit1:
			metadata.Unit = c.Bytes
		}
	}
	v.batch.AddMetadata(&metadata)
	return c.Refusal
}
