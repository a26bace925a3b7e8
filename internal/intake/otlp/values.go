package otlp

import (
	"encoding/base64"
	"math"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/wire"
)

// valueReader reads attributes and values. Those that are not in the body as they stand are built in text.
type valueReader struct {
	fields []intake.Field
	text   []byte
}

func (r *valueReader) reset() { r.fields, r.text = r.fields[:0], r.text[:0] }

// release drops what points into the request's body, which a pooled reader would keep alive.
func (r *valueReader) release() { clear(r.fields[:cap(r.fields)]) }

// addAttribute adds a KeyValue to fields.
func (r *valueReader) addAttribute(keyValue []byte) *intake.Refusal {
	if len(r.fields) >= intake.MaxContentAttributes { // the batch has a lower limit for most
		return intake.ErrTooManyAttributes
	}
	r.fields = append(r.fields, intake.Field{})
	field := &r.fields[len(r.fields)-1]
	key, rest, hasKey := cutShort(keyValue, keyValueKey)
	anyValue, rest, hasValue := cutShort(rest, keyValueValue)
	if !hasKey || !hasValue || len(rest) > 0 {
		var refusal *intake.Refusal
		if key, anyValue, refusal = splitKeyValue(keyValue); refusal != nil {
			return refusal
		}
	}
	field.Key = key
	return r.read(&field.Value, anyValue)
}

// addDerived adds text, if there is any, as an attribute that was not sent as one.
func (r *valueReader) addDerived(key string, text []byte) {
	if len(text) == 0 {
		return
	}
	for i := range r.fields {
		if f := &r.fields[i]; string(f.Key) == key && f.Value.Kind == event.String && string(f.Value.Text) == string(text) {
			return
		}
	}
	start := len(r.text)
	r.text = append(r.text, key...)
	r.fields = append(r.fields, intake.Field{Key: r.text[start:], Value: event.StringValue(text), Source: intake.Derived})
}

// addCount adds a count, unless it is zero, as an attribute that was not sent as one.
func (r *valueReader) addCount(key string, count uint64) {
	if count > 0 && len(r.fields) < intake.MaxAttributes {
		r.fields = append(r.fields, intake.Field{Key: []byte(key), Value: event.IntValue(int64(count)), Source: intake.Derived})
	}
}

func splitKeyValue(keyValue []byte) (key, anyValue []byte, refusal *intake.Refusal) {
	c := wire.Cursor{Rest: keyValue}
	for c.Next() {
		switch c.Tag {
		case keyValueKey:
			key = c.Bytes
		case keyValueValue:
			anyValue = c.Bytes
		default:
			skip(&c, keyValueKind)
		}
	}
	return key, anyValue, c.Refusal
}

// choose leaves c on the member of an AnyValue that counts, which is its last, or on tag zero if it is empty.
func choose(c *wire.Cursor) {
	var chosen wire.Cursor
	for c.Next() {
		switch c.Tag {
		case valueString, valueBool, valueInt, valueDouble, valueArray, valueList, valueBytes:
			if len(c.Rest) == 0 {
				return
			}
			chosen = *c
		default:
			skip(c, anyValueKind)
		}
	}
	c.Tag, c.Number, c.Bytes = chosen.Tag, chosen.Number, chosen.Bytes
}

// scalar sets value to the member that c is on, if that needs no text built for it.
func scalar(value *event.Value, c *wire.Cursor) bool {
	switch c.Tag {
	case valueString:
		*value = event.StringValue(c.Bytes)
	case valueInt:
		*value = event.IntValue(int64(c.Number))
	case valueDouble:
		*value = event.FloatValue(math.Float64frombits(c.Number))
	case valueBool:
		*value = event.BoolValue(c.Number != 0)
	default:
		return false
	}
	return true
}

func (r *valueReader) read(value *event.Value, anyValue []byte) *intake.Refusal {
	if text, rest, ok := cutShort(anyValue, valueString); ok && len(rest) == 0 {
		value.Kind, value.Text = event.String, text
		return nil
	}
	c := wire.Cursor{Rest: anyValue}
	choose(&c)
	if scalar(value, &c) {
		return c.Refusal
	}
	start := len(r.text)
	if c.Tag == valueBytes {
		r.text = base64.StdEncoding.AppendEncode(r.text, c.Bytes)
		*value = event.StringValue(r.text[start:])
		return c.Refusal
	}
	refusal := r.appendJSON(anyValue, 0)
	*value = event.JSONValue(r.text[start:])
	return refusal
}

// appendJSON appends an AnyValue that lies within depth arrays and maps.
func (r *valueReader) appendJSON(anyValue []byte, depth int) *intake.Refusal {
	c := wire.Cursor{Rest: anyValue}
	choose(&c)
	var value event.Value
	switch {
	case c.Refusal != nil:
		return c.Refusal
	case scalar(&value, &c):
		r.text = value.AppendJSON(r.text)
	case c.Tag == valueBytes:
		r.text = append(base64.StdEncoding.AppendEncode(append(r.text, '"'), c.Bytes), '"')
	case c.Tag == valueArray:
		return r.appendList(arrayKind, "[]", c.Bytes, depth+1)
	case c.Tag == valueList:
		return r.appendList(keyValueListKind, "{}", c.Bytes, depth+1)
	default:
		r.text = append(r.text, "null"...)
	}
	return nil
}

func (r *valueReader) appendList(message kind, brackets string, list []byte, depth int) *intake.Refusal {
	if depth > intake.MaxDepth {
		return intake.ErrTooDeep
	}
	r.text = append(r.text, brackets[0])
	start := len(r.text)
	c := wire.Cursor{Rest: list}
	for c.Next() {
		if c.Tag != listValues {
			skip(&c, message)
			continue
		}
		if len(r.text) > start {
			r.text = append(r.text, ',')
		}
		if message == arrayKind {
			c.Stop(r.appendJSON(c.Bytes, depth))
		} else {
			c.Stop(r.appendMember(c.Bytes, depth))
		}
	}
	r.text = append(r.text, brackets[1])
	return c.Refusal
}

func (r *valueReader) appendMember(keyValue []byte, depth int) *intake.Refusal {
	key, anyValue, refusal := splitKeyValue(keyValue)
	if refusal != nil {
		return refusal
	}
	r.text = append(event.AppendJSONString(r.text, key), ':')
	return r.appendJSON(anyValue, depth)
}

// cutShort splits off the first field of message, if it has tag t and fewer than 128 bytes.
func cutShort(message []byte, t wire.Tag) (field, rest []byte, ok bool) {
	if len(message) < 2 || wire.Tag(message[0]) != t || message[1] >= 0x80 || int(message[1]) > len(message)-2 {
		return nil, nil, false
	}
	return message[2 : 2+message[1]], message[2+message[1]:], true
}
