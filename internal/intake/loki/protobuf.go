package loki

import (
	"time"

	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/wire"
)

// The fields that are read, from Loki's push.proto and protobuf's Timestamp.
const (
	requestStreams = 1<<3 | wire.Delimited

	streamLabels  = 1<<3 | wire.Delimited
	streamEntries = 2<<3 | wire.Delimited

	entryTime     = 1<<3 | wire.Delimited
	entryLine     = 2<<3 | wire.Delimited
	entryMetadata = 3<<3 | wire.Delimited

	pairName  = 1<<3 | wire.Delimited
	pairValue = 2<<3 | wire.Delimited

	timeSeconds     = 1<<3 | wire.Varint
	timeNanoseconds = 2<<3 | wire.Varint
)

func (d *decoder) protobuf(body []byte) *intake.Refusal {
	request := wire.Cursor{Rest: body}
	for request.Next() && !d.batch.Failed() {
		if request.Tag == requestStreams {
			d.protobufStream(request.Bytes)
		}
	}
	return request.Refusal
}

func (d *decoder) protobufStream(message []byte) {
	var labels []byte
	for c := (wire.Cursor{Rest: message}); labels == nil && c.Next(); {
		if c.Tag == streamLabels {
			labels = c.Bytes
		}
	}
	d.startStream(labels, false)
	c := wire.Cursor{Rest: message}
	for c.Next() && !d.batch.Failed() {
		if c.Tag == streamEntries && d.startEntry(len(c.Bytes)) {
			d.protobufEntry(c.Bytes)
		}
	}
	if c.Refusal != nil { // how many entries the rest held is not known
		d.position++
		d.batch.Refuse(d.position, wire.ErrBroken)
	}
}

func (d *decoder) protobufEntry(message []byte) {
	var (
		at   time.Time
		line []byte
	)
	c, whole := wire.Cursor{Rest: message}, true
	for whole && c.Next() {
		switch c.Tag {
		case entryTime:
			at, whole = protobufTime(c.Bytes)
		case entryLine:
			line = c.Bytes
		case entryMetadata:
			whole = d.protobufPair(c.Bytes)
		}
	}
	if c.Refusal != nil || !whole {
		d.batch.Refuse(d.position, wire.ErrBroken)
		return
	}
	d.add(at, line)
}

func protobufTime(message []byte) (at time.Time, whole bool) {
	var seconds, nanoseconds int64
	c := wire.Cursor{Rest: message}
	for c.Next() {
		switch c.Tag {
		case timeSeconds:
			seconds = int64(c.Number)
		case timeNanoseconds:
			nanoseconds = int64(c.Number)
		}
	}
	if seconds != 0 || nanoseconds != 0 {
		at = time.Unix(seconds, nanoseconds)
	}
	return at, c.Refusal == nil
}

func (d *decoder) protobufPair(message []byte) (whole bool) {
	var name, value []byte
	c := wire.Cursor{Rest: message}
	for c.Next() {
		switch c.Tag {
		case pairName:
			name = c.Bytes
		case pairValue:
			value = c.Bytes
		}
	}
	d.appendPair(name, value)
	return c.Refusal == nil
}
