package jsonlines

import (
	"errors"
	"io"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/decimal"
)

// maxFields leaves room for the fields that do not become attributes.
const maxFields = intake.MaxAttributes + int(roleCount)

var errTrailing = intake.Malformed("text follows the JSON object")

// flattener turns a JSON object into fields with dotted keys.
type flattener struct {
	in     jx.Decoder
	fields []intake.Field
	// numbers holds, for each field that is a number, its text: a time needs more digits than a float64 has.
	numbers [][]byte
	text    []byte // the keys and values that are not in the body as they stand
}

// path names an object that lies within a record.
type path struct {
	key    []byte
	source uint64 // a hash of where the key's dots are joins, to tell {"a.b":1} from {"a":{"b":1}}
	depth  int
}

func (f *flattener) read(object []byte) *intake.Refusal {
	if !hasPrefix(object, "{") {
		return errNotObject
	}
	if len(object) > intake.MaxRecordBytes {
		return intake.ErrRecordTooLarge
	}
	f.fields, f.numbers, f.text = f.fields[:0], f.numbers[:0], f.text[:0]
	f.in.ResetBytes(object)
	if err := f.members(path{}); err != nil {
		if refusal, ok := errors.AsType[*intake.Refusal](err); ok {
			return refusal
		}
		return intake.MalformedJSON(err)
	}
	if f.in.Skip() != io.EOF { //nolint:errorlint // only the bare error means that nothing is left
		return errTrailing
	}
	return nil
}

func (f *flattener) release() {
	f.in.ResetBytes(nil)
	clear(f.fields[:cap(f.fields)])
	clear(f.numbers[:cap(f.numbers)])
}

func (f *flattener) members(parent path) error {
	if parent.depth > intake.MaxDepth {
		return intake.ErrTooDeep
	}
	members, err := f.in.ObjIter()
	for err == nil && members.Next() {
		err = f.member(f.join(parent, members.Key()))
	}
	if err != nil {
		return err
	}
	return members.Err()
}

func (f *flattener) join(parent path, name []byte) path {
	if parent.depth == 0 {
		return path{key: name, depth: 1}
	}
	const fnvPrime = 1099511628211
	start := len(f.text)
	f.text = append(append(append(f.text, parent.key...), '.'), name...)
	return path{f.text[start:], (parent.source ^ uint64(len(parent.key)+1)) * fnvPrime, parent.depth + 1}
}

func (f *flattener) member(at path) (err error) {
	if len(at.key) > intake.MaxKeyBytes {
		return intake.ErrKeyTooLong
	}
	var value event.Value
	var number []byte
	start := len(f.text)
	switch f.in.Next() {
	case jx.String:
		f.text, err = f.in.StrAppend(f.text)
		value = event.StringValue(f.text[start:])
	case jx.Number:
		number, err = f.in.Raw()
		value = numberValue(number)
	case jx.Bool:
		var truth bool
		truth, err = f.in.Bool()
		value = event.BoolValue(truth)
	case jx.Object:
		before := len(f.fields)
		if err := f.members(at); err != nil || len(f.fields) > before {
			return err
		}
		value = event.JSONValue([]byte("{}"))
	default:
		err = f.appendCompact(at.depth)
		value = event.JSONValue(f.text[start:])
	}
	if len(f.fields) == maxFields {
		return intake.ErrTooManyAttributes
	}
	f.fields, f.numbers = append(f.fields, intake.Field{Key: at.key, Value: value, Source: at.source}), append(f.numbers, number)
	return err
}

// appendCompact appends the next value, which would be at depth, in the form of the JSON kind.
func (f *flattener) appendCompact(depth int) error {
	next := f.in.Next()
	switch {
	case next == jx.String:
		text, err := f.in.StrBytes()
		f.text = event.AppendJSONString(f.text, text)
		return err
	case next != jx.Array && next != jx.Object:
		raw, err := f.in.Raw()
		f.text = append(f.text, raw...)
		return err
	case depth > intake.MaxDepth:
		return intake.ErrTooDeep
	case next == jx.Array:
		f.text = append(f.text, '[')
		defer f.closeWith(']')
		return f.in.Arr(func(*jx.Decoder) error { return f.appendElement(depth) })
	}
	f.text = append(f.text, '{')
	defer f.closeWith('}')
	return f.in.ObjBytes(func(_ *jx.Decoder, key []byte) error {
		f.text = append(event.AppendJSONString(f.text, key), ':')
		return f.appendElement(depth)
	})
}

func (f *flattener) appendElement(depth int) error {
	err := f.appendCompact(depth + 1)
	f.text = append(f.text, ',')
	return err
}

// closeWith puts bracket in place of the comma that follows the last element.
func (f *flattener) closeWith(bracket byte) {
	if last := len(f.text) - 1; f.text[last] == ',' {
		f.text = f.text[:last]
	}
	f.text = append(f.text, bracket)
}

// numberValue keeps a number as text unless an int64 holds it, or a float64 gives the same digits back.
func numberValue(text []byte) event.Value {
	if isInteger(text) {
		if n, err := strconv.ParseInt(string(text), 10, 64); err == nil {
			return event.IntValue(n)
		}
		return event.JSONValue(text)
	}
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return event.JSONValue(text)
	}
	const surelyKept = 15 // digits, in a float64 that is not subnormal
	if len(text) <= surelyKept && (f > 1e-300 || f < -1e-300) {
		return event.FloatValue(f)
	}
	var room [32]byte
	sent, ok := decimal.Parse(text)
	if kept, _ := decimal.Parse(strconv.AppendFloat(room[:0], f, 'e', -1, 64)); !ok || kept != sent {
		return event.JSONValue(text)
	}
	return event.FloatValue(f)
}

func isInteger(number []byte) bool {
	for _, c := range number {
		if c == '.' || c == 'e' || c == 'E' {
			return false
		}
	}
	return true
}
