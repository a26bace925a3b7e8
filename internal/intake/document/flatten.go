package document

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/plimsoll/plimsoll/internal/dates"
	"github.com/plimsoll/plimsoll/internal/decimal"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

// maxFields leaves room for the fields that do not become attributes.
const maxFields = intake.MaxAttributes + int(roleCount)

var errTrailing = intake.Malformed("text follows the JSON object")

// Object holds the fields of one record, and finds those that say its time, level, message and so on.
// The zero Object is empty. Its fields borrow from it and from what it parsed, until the next Parse or Reset.
type Object struct {
	// Dates reads the time, and outlasts a Reset.
	Dates dates.Reader

	in     jx.Decoder // of one value
	row    jx.Decoder // of one of Plimsoll's own rows
	fields []intake.Field
	// numbers holds, for each field that is a number, its text: a time needs more digits than a float64 has.
	numbers [][]byte
	text    []byte // the keys and values that are not in the body as they stand

	meanings *meanings
}

// Parse replaces the fields with those of a JSON object, whose nested objects flatten to dotted names.
func (o *Object) Parse(object []byte) *intake.Refusal { return o.parse(object, nil) }

func (o *Object) parse(object []byte, metadata shortcut) *intake.Refusal {
	if !hasPrefix(object, "{") {
		return errNotObject
	}
	if len(object) > intake.MaxRecordBytes {
		return intake.ErrRecordTooLarge
	}
	o.Reset()
	end, err := o.members(object, 0, path{}, metadata)
	if err == nil {
		if _, end = Token(object, end); end < len(object) {
			return errTrailing
		}
		return nil
	}
	if refusal, ok := errors.AsType[*intake.Refusal](err); ok {
		return refusal
	}
	o.in.ResetBytes(object)
	return intake.MalformedJSON(cmp.Or(o.in.Skip(), err))
}

// Reset removes the fields.
func (o *Object) Reset() { o.fields, o.numbers, o.text = o.fields[:0], o.numbers[:0], o.text[:0] }

// Append adds a field that was parsed from something other than JSON.
func (o *Object) Append(field intake.Field) {
	var number []byte
	if start := len(o.text); field.Value.Kind == event.Int || field.Value.Kind == event.Float {
		o.text = field.Value.AppendJSON(o.text)
		number = o.text[start:]
	}
	o.fields, o.numbers = append(o.fields, field), append(o.numbers, number)
}

func (o *Object) remove(i int) {
	o.fields, o.numbers = slices.Delete(o.fields, i, i+1), slices.Delete(o.numbers, i, i+1)
}

// Fields returns the fields so far.
func (o *Object) Fields() []intake.Field { return o.fields }

// Release lets go of what o has borrowed, and reports whether o is small enough to keep.
func (o *Object) Release() bool {
	o.in.ResetBytes(nil)
	o.row.ResetBytes(nil)
	clear(o.fields[:cap(o.fields)])
	clear(o.numbers[:cap(o.numbers)])
	return cap(o.text) <= intake.MaxRecordBytes
}

// appendCompact appends the next value, which would be at depth, in the form of the JSON kind.
func (o *Object) appendCompact(depth int) error {
	next := o.in.Next()
	switch {
	case next == jx.String:
		text, err := o.in.StrBytes()
		o.text = event.AppendJSONString(o.text, text)
		return err
	case next != jx.Array && next != jx.Object:
		raw, err := o.in.Raw()
		o.text = append(o.text, raw...)
		return err
	case depth > intake.MaxDepth:
		return intake.ErrTooDeep
	case next == jx.Array:
		o.text = append(o.text, '[')
		defer o.closeWith(']')
		return o.in.Arr(func(*jx.Decoder) error { return o.appendElement(depth) })
	}
	o.text = append(o.text, '{')
	defer o.closeWith('}')
	return o.in.ObjBytes(func(_ *jx.Decoder, key []byte) error {
		o.text = append(event.AppendJSONString(o.text, key), ':')
		return o.appendElement(depth)
	})
}

func (o *Object) appendElement(depth int) error {
	err := o.appendCompact(depth + 1)
	o.text = append(o.text, ',')
	return err
}

// closeWith puts bracket in place of the comma that follows the last element.
func (o *Object) closeWith(bracket byte) {
	if last := len(o.text) - 1; o.text[last] == ',' {
		o.text = o.text[:last]
	}
	o.text = append(o.text, bracket)
}

// NumberValue reads a JSON number. It keeps it as text unless an int64 holds it, or a float64 gives the same digits back.
func NumberValue(text []byte) event.Value {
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
