package schema

import (
	"bytes"
	"fmt"
)

// Shorthand is a byte that stands, in one column, for a text that another column of the row holds.
type Shorthand byte

// These are in a span's JSON, which never has a control character of its own.
const (
	// TraceIDInLinks and ParentIDInLinks are hexadecimal. A consumer's link usually leads to its own parent.
	TraceIDInLinks  Shorthand = 1
	ParentIDInLinks Shorthand = 2
	// MessageInEvents is ExceptionMessage. Without it, one code path's stacks are all alike.
	MessageInEvents Shorthand = 3
)

// MessageInStack is the value of the last exception of Fault, in StackText. UTF-8 never has it.
const MessageInStack Shorthand = 0xff

// Append appends text to dst, with s in the place of each occurrence of meaning.
func (s Shorthand) Append(dst, text, meaning []byte) []byte {
	for len(meaning) > 0 {
		before, after, found := bytes.Cut(text, meaning)
		if !found {
			break
		}
		dst, text = append(append(dst, before...), byte(s)), after
	}
	return append(dst, text...)
}

// Expand undoes Append, in a copy of text.
func (s Shorthand) Expand(text []byte, meaning string) []byte {
	return bytes.ReplaceAll(text, []byte{byte(s)}, []byte(meaning))
}

func (s Shorthand) expandSQL(text, meaning string) string {
	return fmt.Sprintf(`replaceAll(%s, '\x%02x', %s)`, text, byte(s), meaning)
}
