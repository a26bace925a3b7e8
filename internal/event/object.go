package event

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
)

// Object is a JSON object with each member alone on its line, so that ClickHouse finds a member by
// substring search instead of parsing. An object without members is empty text.
type Object []byte

// AppendObject appends the attributes, whose keys must be distinct, as an Object.
func AppendObject(dst []byte, attributes []Attribute) Object {
	if len(attributes) == 0 {
		return dst
	}
	separator := byte('{')
	for _, a := range attributes {
		dst = AppendMemberPrefix(append(dst, separator), a.Key)
		dst = append(a.Value.AppendJSON(dst), '\n')
		separator = ','
	}
	return append(dst, '}')
}

// AppendSortedObject puts attributes in the order of their keys, and appends them as an Object.
func AppendSortedObject(dst []byte, attributes []Attribute) Object {
	slices.SortFunc(attributes, func(a, b Attribute) int { return bytes.Compare(a.Key, b.Key) })
	return AppendObject(dst, attributes)
}

// Get returns the JSON of a key's value, or nil.
func (o Object) Get(key string) []byte {
	var room [64]byte
	_, rest, _ := bytes.Cut(o, AppendMemberPrefix(room[:0], key))
	value, _, _ := bytes.Cut(rest, []byte{'\n'})
	return value
}

// Unquote returns the text of a stored JSON string, and any other JSON as it is. It may borrow value.
func Unquote(value []byte) []byte {
	switch {
	case len(value) == 0 || value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	var text string
	_ = json.Unmarshal(value, &text) // stored JSON is valid
	return []byte(text)
}

// AppendMemberPrefix appends what precedes the value of key in an Object. A newline follows the value.
func AppendMemberPrefix[Text []byte | string](dst []byte, key Text) []byte {
	return append(AppendJSONString(append(dst, '\n'), key), ':')
}

// Members yields each member's key and value, both as JSON text.
func (o Object) Members() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for line := range bytes.SplitSeq(o, []byte{'\n'}) {
			if len(line) == 0 || line[0] != '"' {
				continue
			}
			end := 1
			for ; line[end] != '"'; end++ {
				if line[end] == '\\' {
					end++
				}
			}
			if !yield(line[:end+1], line[end+2:]) {
				return
			}
		}
	}
}

// Over returns o with those of under's members whose keys it lacks, in the order of their keys' text.
func (o Object) Over(under Object) Object {
	if len(o) == 0 {
		return under
	}
	values := map[string][]byte{}
	for _, object := range []Object{under, o} {
		for key, value := range object.Members() {
			values[string(key[1:len(key)-1])] = value
		}
	}
	merged, separator := make([]byte, 0, len(o)+len(under)), '{'
	for _, key := range slices.Sorted(maps.Keys(values)) {
		merged, separator = fmt.Appendf(merged, "%c\n\"%s\":%s\n", separator, key, values[key]), ','
	}
	return append(merged, '}')
}
