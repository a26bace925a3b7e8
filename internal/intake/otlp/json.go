package otlp

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plimsoll/plimsoll/internal/decimal"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

// decodeJSON is an intake.Decoder. It rewrites the body as protobuf, so that what a record means
// is decided in one place.
func (r *receiver) decodeJSON(batch *intake.Batch, body []byte) *intake.Refusal {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	out, refusal := batch.Buffer(len(body)) // protobuf is the shorter form
	if refusal != nil {
		return refusal
	}
	t := transcoder{out: out}
	t.in.ResetBytes(body)
	// Requests in a row, as the Collector's file exporter writes them, are read as one.
	for t.in.Next() == jx.Object {
		if err := t.message(r.requestKind, 0); err != nil {
			return intake.MalformedJSON(err)
		}
	}
	if t.in.Skip() != io.EOF { //nolint:errorlint // only the bare error means that nothing is left
		return intake.Malformed("the body must be a JSON object")
	}
	return r.decodeProtobuf(batch, t.out)
}

// maxMessageDepth is past any message that the decoder reads: a map takes three messages a level.
const maxMessageDepth = 3*intake.MaxDepth + 14

// transcoder turns OTLP/JSON into protobuf. Its errors are those of syntax: a value of the wrong
// type becomes a field of the wrong wire type, for the decoder to refuse with the record that holds it.
type transcoder struct {
	in  jx.Decoder
	out []byte
}

func (t *transcoder) message(message kind, depth int) error {
	if depth > maxMessageDepth {
		return t.in.Skip()
	}
	members, err := t.in.ObjIter()
	for err == nil && members.Next() {
		field := fieldNamed(message, members.Key())
		switch next := t.in.Next(); {
		case field == nil || next == jx.Null:
			err = t.in.Skip()
		case !field.repeated:
			err = t.value(field, depth)
		case next == jx.Array:
			err = t.list(field, depth)
		default:
			t.markMistyped(field)
			err = t.in.Skip()
		}
	}
	if err != nil {
		return err
	}
	return members.Err()
}

func fieldNamed(message kind, name []byte) *schemaField {
	for i := range schema[message] {
		if field := &schema[message][i]; field.jsonName == string(name) || field.protoName == string(name) {
			return field
		}
	}
	return nil
}

func (t *transcoder) list(field *schemaField, depth int) error {
	return t.in.Arr(func(*jx.Decoder) error { return t.value(field, depth) })
}

func (t *transcoder) value(field *schemaField, depth int) (err error) {
	start, next, ok := len(t.out), t.in.Next(), true
	t.out = append(t.out, byte(field.tag))
	switch {
	case field.kind < stringKind && next == jx.Object:
		t.out = append(t.out, 0)
		err = t.message(field.kind, depth+1)
		t.setLength(start + 1)
	case field.kind == stringKind && next == jx.String:
		t.out, err = t.in.StrAppend(append(t.out, 0))
		t.setLength(start + 1)
	case field.kind > stringKind && next == jx.String:
		var text []byte
		text, err = t.in.StrBytes()
		ok = t.appendScalar(field.kind, text)
	default:
		var text []byte
		text, err = t.in.Raw()
		ok = field.kind >= boolKind && t.appendScalar(field.kind, text)
	}
	if !ok {
		t.out = t.out[:start]
		t.markMistyped(field)
	}
	return err
}

// setLength fills in the byte kept at index at with the length of all that follows it.
func (t *transcoder) setLength(at int) {
	length := uint64(len(t.out) - at - 1)
	var room [binary.MaxVarintLen64]byte
	size := binary.PutUvarint(room[:], length)
	t.out[at] = room[0]
	if size > 1 {
		t.out = slices.Insert(t.out, at+1, room[1:size]...)
	}
}

// markMistyped writes field as an empty group, a wire type that no field of OTLP has.
func (t *transcoder) markMistyped(field *schemaField) {
	t.out = protowire.AppendTag(t.out, field.tag.Number(), protowire.StartGroupType)
	t.out = protowire.AppendTag(t.out, field.tag.Number(), protowire.EndGroupType)
}

// appendScalar reports whether text, with or without quotes in the JSON, spells a value of the kind.
func (t *transcoder) appendScalar(scalar kind, text []byte) bool {
	switch scalar {
	case bytesKind:
		return t.appendBytes(base64Of(text).AppendDecode, bytes.TrimRight(text, "="))
	case idKind:
		if len(text)%2 == 1 && len(bytes.Trim(text, "0123456789abcdefABCDEF")) == 0 {
			text = nil // of the wrong length, which means no id
		}
		return t.appendBytes(hex.AppendDecode, text)
	case boolKind:
		t.out = protowire.AppendVarint(t.out, protowire.EncodeBool(string(text) == "true"))
		return string(text) == "true" || string(text) == "false"
	case doubleKind:
		f, err := strconv.ParseFloat(string(text), 64)
		t.out = protowire.AppendFixed64(t.out, math.Float64bits(f))
		return err == nil
	case timeKind, countKind:
		size, negative, ok := integer(text)
		t.out = protowire.AppendFixed64(t.out, size)
		return ok && !negative
	case enumKind:
		if number, named := enumNamed(text); named {
			t.out = protowire.AppendVarint(t.out, uint64(number))
			return true
		}
	}
	size, negative, ok := integer(text)
	number, fits := int64(size), size <= math.MaxInt64
	if negative {
		number, fits = -number, size <= -math.MinInt64
	}
	switch scalar {
	case fixedIntKind:
		t.out = protowire.AppendFixed64(t.out, uint64(number))
	case zigzagKind:
		t.out, fits = protowire.AppendVarint(t.out, protowire.EncodeZigZag(number)), fits && number == int64(int32(number))
	case varintCountKind:
		t.out, fits = protowire.AppendVarint(t.out, size), !negative
	default:
		t.out = protowire.AppendVarint(t.out, uint64(number))
	}
	return ok && fits
}

func (t *transcoder) appendBytes(decode func(dst, text []byte) ([]byte, error), text []byte) bool {
	at := len(t.out)
	var err error
	t.out, err = decode(append(t.out, 0), text)
	t.setLength(at)
	return err == nil
}

// base64Of returns the alphabet of text. Protobuf's JSON allows both, with or without padding.
func base64Of(text []byte) *base64.Encoding {
	if bytes.ContainsAny(text, "-_") {
		return base64.RawURLEncoding
	}
	return base64.RawStdEncoding
}

func integer(text []byte) (size uint64, negative, ok bool) {
	number, ok := decimal.Parse(text)
	size, fits := number.Scaled(0)
	return size, number.Negative, ok && fits && number.IsWhole()
}

// enumNamed reads a name such as SPAN_KIND_SERVER, which generic protobuf encoders write for the number.
func enumNamed(text []byte) (number int, named bool) {
	if name, named := bytes.CutPrefix(text, []byte("SEVERITY_NUMBER_")); named {
		return severityNamed(string(name)), true
	}
	if name, named := bytes.CutPrefix(text, []byte("SPAN_KIND_")); named {
		return int(event.Named(name, event.ConsumerSpan)), true
	}
	if name, named := bytes.CutPrefix(text, []byte("AGGREGATION_TEMPORALITY_")); named {
		return slices.Index([]string{deltaTemporality: "DELTA", cumulativeTemporality: "CUMULATIVE"}, string(name)), true
	}
	name, named := bytes.CutPrefix(text, []byte("STATUS_CODE_"))
	return int(event.Named(name, event.StatusError)), named
}

// severityNamed reads a name such as WARN3.
func severityNamed(name string) int {
	level := strings.TrimRight(name, "234")
	first := intake.FirstSeverity(level)
	if first == 0 || level == name {
		return first
	}
	return first + int(name[len(level)]-'1')
}
