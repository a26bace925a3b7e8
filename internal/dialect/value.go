package dialect

import (
	"bytes"
	"encoding/json"
	"iter"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// value is JSON as it was written, or nil for what is absent. Most bytes of a call are in strings that
// nobody here reads, so a value is not indexed or validated: each read passes over what it does not need.
type value []byte

// maxCount is far above any real count, and low enough that sums and products of counts cannot overflow.
const maxCount = 1<<31 - 1

func parse(source []byte) value {
	return bytes.TrimSpace(bytes.TrimPrefix(source, []byte("\ufeff")))
}

func skipSpace(b []byte, i int) int {
	for i < len(b) && b[i] <= ' ' {
		i++
	}
	return i
}

// StringEnd returns the end of the JSON string that opens at b[i], or -1 if it is cut off.
func StringEnd(b []byte, i int) int {
	i++
	// Most strings are keys and short words, for which a call of IndexByte costs more than it saves.
	for near := min(i+12, len(b)); i < near && b[i] != '\\'; i++ {
		if b[i] == '"' {
			return i + 1
		}
	}
	for {
		n := bytes.IndexByte(b[i:], '"')
		if n < 0 {
			return -1
		}
		i += n + 1
		before := i - 2
		for b[before] == '\\' {
			before--
		}
		if (i-before)%2 == 0 {
			return i
		}
	}
}

// valueEnd returns the end of the value that starts at b[i], or -1 if it is cut off.
func valueEnd(b []byte, i int) int {
	for depth := 0; i >= 0 && i < len(b); {
		switch c := b[i]; {
		case c == '"':
			if i = StringEnd(b, i); depth == 0 {
				return i
			}
		case c == '{' || c == '[':
			depth++
			i++
		case c == '}' || c == ']':
			if depth == 0 {
				return i
			}
			if depth, i = depth-1, i+1; depth == 0 {
				return i
			}
		case depth == 0 && (c == ',' || c <= ' '):
			return i
		default:
			i++
		}
	}
	return -1
}

// next returns the value at or after v[i] and the place of the one after it, or nil if there is no whole one.
func (v value) next(i int) (found value, after int) {
	i = skipSpace(v, i)
	end := valueEnd(v, i)
	if end <= i {
		return nil, len(v)
	}
	if after = skipSpace(v, end); after < len(v) && (v[after] == ',' || v[after] == ':') {
		after++
	}
	return v[i:end], after
}

// members gives an object's unescaped keys and their values, as far as they are whole.
func (v value) members() iter.Seq2[[]byte, value] {
	return func(yield func([]byte, value) bool) {
		if !v.isObject() {
			return
		}
		var key, member value
		for i := 1; ; {
			if key, i = v.next(i); !key.isString() {
				return
			}
			if member, i = v.next(i); member == nil || !yield(key.bytes(), member) {
				return
			}
		}
	}
}

// items gives an array's elements, as far as they are whole.
func (v value) items() iter.Seq[value] {
	return func(yield func(value) bool) {
		if !v.isArray() {
			return
		}
		for item, i := v.next(1); item != nil && yield(item); {
			item, i = v.next(i)
		}
	}
}

// each gives the elements of an array, or anything else that exists as the only one.
func (v value) each() iter.Seq[value] {
	if v.isArray() || !v.exists() {
		return v.items()
	}
	return func(yield func(value) bool) { yield(v) }
}

func (v value) first() value {
	for item := range v.each() {
		return item
	}
	return nil
}

// get returns the last member that has one of the names, since providers too read the last.
func (v value) get(names ...string) (found value) {
	for key, member := range v.members() {
		for _, name := range names {
			if string(key) == name && (len(names) == 1 || member.exists()) {
				found = member
			}
		}
	}
	return found
}

func (v value) or(other value) value {
	if v.exists() {
		return v
	}
	return other
}

// offset returns the place of a value that was found within v.
func (v value) offset(within value) int { return cap(v) - cap(within) }

func (v value) exists() bool   { return len(v) > 0 && v[0] != 'n' }
func (v value) isObject() bool { return len(v) > 0 && v[0] == '{' }
func (v value) isArray() bool  { return len(v) > 0 && v[0] == '[' }
func (v value) isString() bool { return len(v) > 1 && v[0] == '"' }
func (v value) isWhole() bool  { return (v.isObject() || v.isArray()) && valueEnd(v, 0) == len(v) }

// isEmpty reports whether v is absent, or a string, array or object with nothing in it.
func (v value) isEmpty() bool {
	if v.isObject() || v.isArray() {
		return skipSpace(v, 1) >= len(v)-1
	}
	return !v.exists() || string(v) == `""`
}

// isTrue also takes the spellings that lenient servers do.
func (v value) isTrue() bool { return string(v) == "true" || string(v) == "1" || v.is("true") }

func (v value) is(content string) bool { return v.isString() && string(v.bytes()) == content }

// escaped returns a string's content as it was written.
func (v value) escaped() []byte {
	if !v.isString() {
		return nil
	}
	return v[1 : len(v)-1]
}

// bytes returns a string's content, which may be a part of v.
func (v value) bytes() []byte {
	content := v.escaped()
	if bytes.IndexByte(content, '\\') < 0 {
		return content
	}
	return appendUnescaped(make([]byte, 0, len(content)), content)
}

func (v value) string() string { return string(v.bytes()) }

// count returns a number, which may be quoted, within 0 and maxCount.
func (v value) count() int64 {
	if v.isString() {
		v = bytes.TrimSpace(v.bytes())
	}
	switch {
	case !v.exists():
		return 0
	case len(v) == 1 && v[0]-'0' <= 9:
		return int64(v[0] - '0')
	}
	if n, _ := strconv.ParseFloat(string(v), 64); n > 0 { // what is no number counts nothing
		return int64(min(n, maxCount))
	}
	return 0
}

func appendUnescaped(dst, content []byte) []byte {
	for {
		i := bytes.IndexByte(content, '\\')
		if i < 0 || i == len(content)-1 {
			return append(dst, content...)
		}
		r, size := unescape(content[i:])
		dst, content = utf8.AppendRune(append(dst, content[:i]...), r), content[i+size:]
	}
}

// unescape reads the escape at the start of b, which has at least two bytes.
func unescape(b []byte) (r rune, size int) {
	switch b[1] {
	case 'n':
		return '\n', 2
	case 't':
		return '\t', 2
	case 'r':
		return '\r', 2
	case 'b':
		return '\b', 2
	case 'f':
		return '\f', 2
	case 'u':
		r, ok := codeUnit(b)
		if !ok {
			return utf8.RuneError, 2
		}
		if utf16.IsSurrogate(r) {
			low, _ := codeUnit(b[6:])
			if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
				return r, 12
			}
		}
		return r, 6
	}
	return rune(b[1]), 2
}

func codeUnit(b []byte) (rune, bool) {
	if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(string(b[2:6]), 16, 16)
	return rune(n), err == nil
}

func quote(text string) value {
	quoted, _ := json.Marshal(text) // no string fails
	return quoted
}
