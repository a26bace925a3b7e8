package document

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

// Nearly all of a log line is strings without escapes and whole numbers. Those are read here, where they
// stand, which is quicker than through the decoder. Every other value, and the wording of errors, is left to it.

var errSyntax = errors.New("not JSON")

// path names an object that lies within a record.
type path struct {
	key    []byte
	source uint64 // a hash of where the key's dots are joins, to tell {"a.b":1} from {"a":{"b":1}}
	depth  int
}

// shortcut may take over the metadata that text starts with. It returns its length, or zero to have it parsed.
type shortcut func(text []byte) int

// members adds the members of the object that starts at text[i], and returns its end.
func (o *Object) members(text []byte, i int, parent path, metadata shortcut) (end int, err error) {
	if parent.depth > intake.MaxDepth {
		return 0, intake.ErrTooDeep
	}
	var next byte
	if next, i = Token(text, i+1); next == '}' {
		return i + 1, nil
	}
	for ; next == '"'; next, i = Token(text, i+1) {
		at := path{depth: parent.depth + 1}
		if at.key, i, err = o.quoted(text, i); err != nil {
			return 0, err
		}
		if next, i = Token(text, i); next != ':' {
			break
		}
		if parent.depth > 0 {
			at = o.join(parent, at.key)
		}
		if i, err = o.member(text, i+1, at, metadata); err != nil {
			return 0, err
		}
		if next, i = Token(text, i); next == '}' {
			return i + 1, nil
		} else if next != ',' {
			break
		}
	}
	return 0, errSyntax
}

func (o *Object) join(parent path, name []byte) path {
	const fnvPrime = 1099511628211
	start := len(o.text)
	o.text = append(append(append(o.text, parent.key...), '.'), name...)
	return path{o.text[start:], (parent.source ^ uint64(len(parent.key)+1)) * fnvPrime, parent.depth + 1}
}

// member adds the value that is next from text[i], and returns its end.
func (o *Object) member(text []byte, i int, at path, metadata shortcut) (end int, err error) {
	if len(at.key) > intake.MaxKeyBytes {
		return 0, intake.ErrKeyTooLong
	}
	first, i := Token(text, i)
	if first == '{' {
		if metadata != nil && string(at.key) == metadataKey {
			if size := metadata(text[i:]); size > 0 {
				return i + size, nil
			}
		}
		before := len(o.fields)
		if end, err = o.members(text, i, at, nil); err != nil || len(o.fields) > before {
			return end, err
		}
	}
	if len(o.fields) == maxFields {
		return 0, intake.ErrTooManyAttributes
	}
	// Filled in place, since copying a struct that was just written stalls the processor.
	o.fields, o.numbers = append(o.fields, intake.Field{}), append(o.numbers, nil)
	field := &o.fields[len(o.fields)-1]
	field.Key, field.Source = at.key, at.source
	switch {
	case first == '"':
		field.Value.Text, end, err = o.quoted(text, i)
	case first == '{':
		field.Value = event.JSONValue([]byte("{}"))
	case first == '-' || isDigit(first):
		field.Value, end, err = o.number(text, i)
		o.numbers[len(o.numbers)-1] = text[i:max(i, end)]
	default:
		field.Value, end, err = o.other(text, i, at.depth)
	}
	return end, err
}

// Token returns the first byte from text[i] that is not white space, or zero at the end, and its place.
func Token(text []byte, i int) (byte, int) {
	for ; i < len(text); i++ {
		if c := text[i]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c, i
		}
	}
	return 0, i
}

// quoted returns the string that starts at text[i], and its end.
func (o *Object) quoted(text []byte, i int) (content []byte, end int, err error) {
	end = PlainEnd(text, i+1)
	if end < len(text) && text[end] == '"' {
		return text[i+1 : end : end], end + 1, nil
	}
	for end+1 < len(text) && text[end] == '\\' {
		end = PlainEnd(text, end+2)
	}
	start := len(o.text)
	o.in.ResetBytes(text[i:])
	o.text, err = o.in.StrAppend(o.text)
	return o.text[start:], end + 1, err
}

// PlainEnd returns the place of the first quote, backslash or control character from text[i], or the end of text.
func PlainEnd(text []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i : i+8])
		// A byte borrows in one of these subtractions only if it is one of the three, or follows one.
		if found := ((word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones) | (word - ones*' ')) &^ word & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}

// number returns the number that starts at text[i], and its end.
func (o *Object) number(text []byte, i int) (value event.Value, end int, err error) {
	const surelyFits = 18 // digits, in an int64
	var n int64
	for end = i; end < len(text) && isDigit(text[end]); end++ {
		n = n*10 + int64(text[end]-'0')
	}
	if digits := end - i; digits > 0 && digits <= surelyFits && (text[i] != '0' || digits == 1) &&
		end < len(text) && (text[end] == ',' || text[end] == '}') {
		return event.IntValue(n), end, nil
	}
	o.in.ResetBytes(text[i:])
	raw, err := o.in.Raw()
	return NumberValue(raw), i + len(raw), err
}

// other returns the boolean, null, array or unflattened object that starts at text[i], and its end.
func (o *Object) other(text []byte, i, depth int) (value event.Value, end int, err error) {
	switch rest := text[i:]; {
	case hasPrefix(rest, "true"):
		return event.BoolValue(true), i + len("true"), nil
	case hasPrefix(rest, "false"):
		return event.BoolValue(false), i + len("false"), nil
	}
	start := len(o.text)
	o.in.ResetBytes(text[i:])
	if err := o.appendCompact(depth); err != nil {
		return value, 0, err
	}
	o.in.ResetBytes(text[i:]) // the decoder does not say how far it has read
	raw, err := o.in.Raw()
	return event.JSONValue(o.text[start:]), i + len(raw), err
}
