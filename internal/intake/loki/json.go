package loki

import (
	"bytes"
	"io"
	"slices"
	"time"

	"github.com/go-faster/jx"

	"github.com/plimsoll/plimsoll/internal/dates"
	"github.com/plimsoll/plimsoll/internal/intake"
)

var (
	errNotPush   = intake.Malformed(`the body must be one object, as in {"streams":[…]}`)
	errNotStream = intake.Malformed(`a stream must be an object, as in {"stream":{…},"values":[…]}`)
)

// jsonState has a reader for each level. Each is given a value that the one above has found to be
// valid JSON, so a value of the wrong type never loses the place in the body.
type jsonState struct {
	request, entries, entry jx.Decoder
	line                    []byte
}

func (j *jsonState) release() {
	j.request.ResetBytes(nil)
	j.entries.ResetBytes(nil)
	j.entry.ResetBytes(nil)
}

func (d *decoder) json(body []byte) *intake.Refusal {
	d.request.ResetBytes(body)
	if d.request.Next() != jx.Object {
		return errNotPush
	}
	hasStreams := false
	err := d.request.ObjBytes(func(in *jx.Decoder, key []byte) error {
		if string(key) != "streams" || in.Next() != jx.Array {
			return in.Skip()
		}
		hasStreams = true
		return in.Arr(d.jsonStream)
	})
	switch {
	case err != nil:
		return intake.MalformedJSON(err)
	case !hasStreams || d.request.Skip() != io.EOF: //nolint:errorlint // only the bare error means that nothing is left
		return errNotPush
	}
	return nil
}

// jsonStream also reads the older names, which Grafana's Go client writes.
func (d *decoder) jsonStream(in *jx.Decoder) error {
	if in.Next() != jx.Object {
		d.refuseStream()
		return in.Skip()
	}
	var (
		labels, entries []byte
		isObject        bool
	)
	err := in.ObjBytes(func(in *jx.Decoder, key []byte) (err error) {
		switch kind := in.Next(); {
		case kind == jx.Null:
			err = in.Skip()
		case string(key) == "values", string(key) == "entries":
			entries, err = raw(in)
		case string(key) != "stream" && string(key) != "labels":
			err = in.Skip()
		case kind == jx.String:
			isObject = false
			labels, err = in.StrAppend(nil)
		default:
			isObject = true
			labels, err = raw(in)
		}
		return err
	})
	if err != nil || entries == nil || d.batch.Failed() {
		return err
	}
	if d.entries.ResetBytes(entries); d.entries.Next() != jx.Array {
		d.refuseStream()
		return nil
	}
	d.startStream(labels, isObject)
	return d.entries.Arr(d.jsonEntry)
}

func (d *decoder) refuseStream() {
	d.position++
	d.batch.Refuse(d.position, errNotStream)
}

func raw(in *jx.Decoder) ([]byte, error) {
	text, err := in.Raw()
	return bytes.TrimSpace(text), err
}

// entryParts is the parts of an entry in JSON. The line is in jsonState.
type entryParts struct {
	time, metadata []byte
	hasLine        bool
}

func (d *decoder) jsonEntry(in *jx.Decoder) error {
	text, err := raw(in)
	if err != nil || d.batch.Failed() || !d.startEntry(len(text)) {
		return err
	}
	var parts entryParts
	if d.entry.ResetBytes(text); d.readParts(&parts) != nil || !parts.hasLine {
		d.fields = append(d.fields, intake.ParseError(badEntry))
		d.add(time.Time{}, text)
		return nil
	}
	if parts.metadata != nil && d.object.Parse(parts.metadata) != nil {
		d.keepMetadata(parts.metadata)
	}
	stamp := bytes.Trim(parts.time, `"`)
	at, ok := dates.Reader{}.Parse(stamp)
	if !ok && len(stamp) > 0 && string(stamp) != "0" {
		d.keep("loki.time", stamp, badTime)
	}
	d.add(at, d.line)
	return nil
}

// keepMetadata keeps an array as JSON, in which redaction knows {"name":"password","value":"x"}.
func (d *decoder) keepMetadata(text []byte) {
	if text[0] == '[' && d.object.Parse(slices.Concat([]byte(`{"loki.metadata":`), text, []byte("}"))) == nil {
		d.fields = append(d.fields, intake.ParseError(badMetadata))
		return
	}
	d.object.Reset()
	d.keep("loki.metadata", text, badMetadata)
}

// The parts of an entry, in the order that they have in an array.
const (
	timePart = iota
	linePart
	metadataPart
	otherPart
)

func (d *decoder) readParts(parts *entryParts) error {
	if d.entry.Next() == jx.Object {
		return d.entry.ObjBytes(func(_ *jx.Decoder, key []byte) error { return d.readPart(parts, partNamed(key)) })
	}
	elements, err := d.entry.ArrIter()
	for part := timePart; err == nil && elements.Next(); part++ {
		err = d.readPart(parts, part)
	}
	return err
}

func partNamed(key []byte) int {
	switch string(key) {
	case "ts", "timestamp":
		return timePart
	case "line":
		return linePart
	case "structuredMetadata":
		return metadataPart
	}
	return otherPart
}

func (d *decoder) readPart(parts *entryParts, part int) (err error) {
	switch in := &d.entry; {
	case in.Next() == jx.Null || part >= otherPart:
		err = in.Skip()
	case part == timePart:
		parts.time, err = raw(in)
	case part == linePart:
		d.line, err = in.StrAppend(d.line[:0])
		parts.hasLine = true
	default:
		parts.metadata, err = raw(in)
	}
	return err
}
