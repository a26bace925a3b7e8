// Package event holds the records that pass from the protocols through the spool to storage.
//
// Byte slices in a record are borrowed: they stay valid only for the call that hands the record over.
package event

import (
	"bytes"
	"math"
	"strconv"
)

// Kind is the type of a Value. The numbers are part of the spool's format.
type Kind uint8

// The kinds of value.
const (
	String Kind = iota
	Int
	Float
	Bool
	// JSON is compact JSON text for all that has no kind of its own: arrays, objects, null, and
	// numbers that neither Int nor Float holds exactly. Its strings are written by AppendJSONString.
	JSON
)

// Value is the typed value of an attribute.
type Value struct {
	Text []byte // of a String or JSON
	bits uint64
	Kind Kind
}

// Attribute is a named value.
type Attribute struct {
	Key   []byte
	Value Value
}

// StringValue borrows text.
func StringValue(text []byte) Value { return Value{Kind: String, Text: text} }

// JSONValue borrows text, which must be as the JSON kind describes.
func JSONValue(text []byte) Value { return Value{Kind: JSON, Text: text} }

// IntValue returns n as a Value.
func IntValue(n int64) Value { return Value{Kind: Int, bits: uint64(n)} }

// BoolValue returns b as a Value.
func BoolValue(b bool) Value {
	if b {
		return Value{Kind: Bool, bits: 1}
	}
	return Value{Kind: Bool}
}

// FloatValue returns f as a Value. What JSON has no number for becomes a string, spelled as in OTLP/JSON.
func FloatValue(f float64) Value {
	switch {
	case math.IsNaN(f):
		return StringValue([]byte("NaN"))
	case math.IsInf(f, 1):
		return StringValue([]byte("Infinity"))
	case math.IsInf(f, -1):
		return StringValue([]byte("-Infinity"))
	}
	return Value{Kind: Float, bits: math.Float64bits(f)}
}

// Int returns the number in a value of kind Int.
func (v Value) Int() int64 { return int64(v.bits) }

// Float returns the number in a value of kind Float.
func (v Value) Float() float64 { return math.Float64frombits(v.bits) }

// Bool returns the truth of a value of kind Bool.
func (v Value) Bool() bool { return v.bits != 0 }

// AppendJSON appends v in the one spelling that storage and search rely on.
func (v Value) AppendJSON(dst []byte) []byte {
	switch v.Kind {
	case String:
		return AppendJSONString(dst, v.Text)
	case Int:
		return strconv.AppendInt(dst, v.Int(), 10)
	case Float:
		return appendFloat(dst, v.Float())
	case Bool:
		return strconv.AppendBool(dst, v.Bool())
	default:
		return append(dst, v.Text...)
	}
}

// appendFloat always writes a point or an exponent, so that a reader can tell 1.0 from 1.
func appendFloat(dst []byte, f float64) []byte {
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'f', -1, 64)
	if bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

// AppendJSONString quotes text, escaping only what JSON requires. Stored text is compared with its
// output byte for byte, so it must not vary with a library's version.
func AppendJSONString[Text []byte | string](dst []byte, text Text) []byte {
	const hexDigits = "0123456789abcdef"
	dst = append(dst, '"')
	plain := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst = append(dst, text[plain:i]...)
		plain = i + 1
		switch c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		case '\t':
			dst = append(dst, `\t`...)
		default:
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return append(append(dst, text[plain:]...), '"')
}
